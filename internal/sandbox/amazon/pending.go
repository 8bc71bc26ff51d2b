package amazon

import (
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
)

type accessKey struct{}
type kind struct{}

var volumeKind, instanceKind kind

func (kind) notFound(id string) error { return errorf("NotFound", "%s", id) }
func errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
func (r *Region) converge()                                          {}
func (r *Region) Terminate(instanceID string) bool                   { return false }
func (a *Account) ServeHTTP(http.ResponseWriter, *http.Request)      {}
func (a *Account) Config(accessKey, region string) aws.Config        { return aws.Config{} }
func (a *Account) PutObject(bucket, key string, body []byte)         {}
func (a *Account) Object(bucket, key string) (Object, bool)          { return Object{}, false }
func (a *Account) Objects(bucket, prefix string) []Object            { return nil }
func (a *Account) DeleteObject(bucket, key string)                   {}
func (a *Account) SetPolicy(accessKey string, document []byte) error { return nil }
func (a *Account) Deny(accessKey string, actions ...string)          {}
func (a *Account) SetKeyState(accessKey string, state KeyState)      {}

type KeyState int

const (
	KeyValid KeyState = iota
	KeyExpired
	KeyInvalid
)
