package cloud

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/wait"
)

// blockLag is how long the EBS direct API is given to learn of a snapshot that EC2 calls completed.
const blockLag = 45 * time.Second

// awaitBlocks repeats the listing of a snapshot that EC2 has and the EBS direct API does not know yet.
func (c *call) awaitBlocks(ctx context.Context) {
	in, listing := c.in.Parameters.(*ebs.ListSnapshotBlocksInput)
	// The same code stands for a KMS key that is gone, which no waiting brings back.
	lagging := func() bool { return NotFound(c.err) && !strings.Contains(strings.ToLower(c.err.Error()), "kms") }
	if !listing || !lagging() {
		return
	}
	found, _ := findSnapshot(ctx, c.cfg, aws.ToString(in.SnapshotId)) // If it cannot be looked for, the answer stands.
	if found == nil || found.State != types.SnapshotStateCompleted {
		return
	}
	_ = wait.Poll(ctx, blockLag, 3*time.Second, func() (bool, error) { // When the time is up, the last answer stands.
		c.send(ctx)
		return !lagging(), nil
	})
}

// deleteTagsByValue repeats a denied removal of a volume's tags with the values
// that they have. The restore policy limits the values in a request, and AWS
// does not say what its conditions see for a tag that is named without one.
func (c *call) deleteTagsByValue(ctx context.Context) {
	in, deleting := c.in.Parameters.(*ec2.DeleteTagsInput)
	if !deleting || !Denied(c.err) || len(in.Resources) != 1 || !strings.HasPrefix(in.Resources[0], "vol-") {
		return
	}
	found, _ := Volumes(ctx, ec2.NewFromConfig(c.cfg), Filter("volume-id", in.Resources[0])) // If it cannot be looked for, the denial stands.
	if len(found) == 0 || len(in.Tags) == 0 {
		return
	}
	values := TagMap(found[0].Tags)
	exact := *in
	exact.Tags = slices.Clone(in.Tags)
	for i, tag := range exact.Tags {
		if tag.Value == nil {
			exact.Tags[i].Value = aws.String(values[aws.ToString(tag.Key)])
		}
	}
	c.in.Parameters = &exact
	c.send(ctx)
}
