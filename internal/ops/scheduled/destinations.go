package scheduled

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Destinations pairs regions with KMS keys. An ARN is for the region that it
// names, and one alias or bare id is for all the others.
func Destinations(regions, keys []string) ([]snapshot.CopyOptions, error) {
	const next = "Give --copy-kms-key one alias, or for each --copy-to region one ARN."
	const others = ""
	byRegion := map[string]string{}
	for _, key := range keys {
		key = strings.TrimSpace(key)
		parsed, _ := arn.Parse(key) // What is no ARN has no region.
		switch {
		case len(regions) == 0 || parsed.Region != others && !slices.Contains(regions, parsed.Region):
			return nil, failure.Usage("no copy goes to where the key %s could be used", key).Next(next)
		case byRegion[parsed.Region] != "":
			return nil, failure.Usage("the keys %s and %s are for the same region", byRegion[parsed.Region], key).Next(next)
		}
		byRegion[parsed.Region] = key
	}
	var destinations []snapshot.CopyOptions
	for _, region := range regions {
		destinations = append(destinations, snapshot.CopyOptions{Region: region, KMSKey: cmp.Or(byRegion[region], byRegion[others])})
	}
	return destinations, nil
}
