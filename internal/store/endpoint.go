package store

import (
	"cmp"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

// The environment variables with which kops finds a state store outside AWS.
const (
	EndpointVariable = "S3_ENDPOINT"
	RegionVariable   = "S3_REGION"
)

// newClient returns the S3 client that kops would use.
func newClient(cfg aws.Config) *s3.Client {
	client := cloud.S3(cfg)
	endpoint := strings.TrimSpace(os.Getenv(EndpointVariable))
	if endpoint == "" {
		return client
	}
	return s3.New(client.Options(), func(o *s3.Options) {
		o.BaseEndpoint = &endpoint
		o.UsePathStyle = true
		o.Region = cmp.Or(strings.TrimSpace(os.Getenv(RegionVariable)), "us-east-1")
		// Never AWS's credentials: that server is not AWS.
		o.Credentials = credentials.NewStaticCredentialsProvider(os.Getenv("S3_ACCESS_KEY_ID"), os.Getenv("S3_SECRET_ACCESS_KEY"), "")
	})
}
