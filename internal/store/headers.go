package store

import (
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

// The environment variables that say what a write to S3 carries.
const (
	// ACLVariable is kops's, for a bucket in another account.
	ACLVariable = "KOPS_STATE_S3_ACL"
	// EncryptionVariable holds AES256, aws:kms, aws:kms:dsse, or a KMS key.
	EncryptionVariable = "LIFEBOAT_S3_ENCRYPTION"
)

// WriteHeaders are the headers that a bucket's policy may demand of every write.
type WriteHeaders struct {
	ACL        types.ObjectCannedACL
	Encryption types.ServerSideEncryption
	KMSKey     *string
}

// Headers returns what the environment asks for.
func Headers() WriteHeaders {
	h := WriteHeaders{ACL: types.ObjectCannedACL(strings.TrimSpace(os.Getenv(ACLVariable)))}
	asked := strings.TrimSpace(os.Getenv(EncryptionVariable))
	if asked == "" {
		return h
	}
	for _, known := range h.Encryption.Values() {
		if strings.EqualFold(asked, string(known)) {
			h.Encryption = known
			return h
		}
	}
	h.Encryption = types.ServerSideEncryptionAwsKms
	h.KMSKey = aws.String(asked)
	return h
}

// mayNeedEncryption reports whether a write with h may have been denied only
// because it named no encryption. If KMS refused it, the bucket encrypts by
// default, and asking for AES256 would go round its key.
func (h WriteHeaders) mayNeedEncryption(err error) bool {
	return h.Encryption == "" && cloud.Denied(err) && !strings.Contains(err.Error(), "kms:")
}
