package cloud

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Code returns the AWS error code in err's chain, or "".
func Code(err error) string {
	var api smithy.APIError
	if errors.As(err, &api) {
		return api.ErrorCode()
	}
	return ""
}

// Status returns the HTTP status in err's chain, or 0 if AWS never answered.
func Status(err error) int {
	var response *smithyhttp.ResponseError
	if errors.As(err, &response) && response.Response != nil && response.Response.Response != nil {
		return response.HTTPStatusCode()
	}
	return 0
}

// Denied reports whether AWS knows the caller and does not permit the call.
func Denied(err error) bool {
	return slices.Contains([]string{"UnauthorizedOperation", "AccessDenied", "AccessDeniedException", "Forbidden"}, Code(err))
}

// NotFound reports whether AWS says that a named resource does not exist. For
// a new resource that may only mean "not yet".
func NotFound(err error) bool {
	code := Code(err)
	return strings.HasSuffix(code, "NotFound") || strings.HasSuffix(code, "NotFoundException") || code == "NoSuchEntity"
}

// Throttled reports whether AWS turned the call away unheard for its rate.
func Throttled(err error) bool {
	return slices.Contains([]string{"RequestLimitExceeded", "Throttling", "ThrottlingException", "RequestThrottledException", "SlowDown"}, Code(err))
}

// Rejected reports whether AWS heard the last attempt and said no, as opposed
// to a failure after which the call may have taken effect, or may yet succeed.
func Rejected(err error) bool {
	status := Status(err)
	return status >= http.StatusBadRequest && status < http.StatusInternalServerError && !Throttled(err)
}

// Transient reports whether err is a call to AWS that may well succeed in a while.
func Transient(err error) bool {
	var operation *smithy.OperationError
	var shut gateError
	return errors.As(err, &operation) && !errors.As(err, &shut) && !Rejected(err) && !noCredentials(err)
}

// Unauthenticated reports whether the credentials are missing, wrong or expired.
func Unauthenticated(err error) bool {
	return noCredentials(err) || slices.Contains([]string{
		"AuthFailure", "ExpiredToken", "ExpiredTokenException", "InvalidAccessKeyId", "InvalidClientTokenId", "InvalidToken",
		"RequestExpired", "SignatureDoesNotMatch", "UnrecognizedClientException",
	}, Code(err))
}

// noCredentials goes by the text because the SDK gives this failure no type.
func noCredentials(err error) bool {
	return err != nil && strings.Contains(err.Error(), "get identity: ")
}

// Brief returns err's text with the SDK's request ids, attempt counts and
// encoded authorization messages left out.
func Brief(err error) string {
	var operation *smithy.OperationError
	if !errors.As(err, &operation) {
		return err.Error()
	}
	cause := operation.Err.Error()
	var api smithy.APIError
	var send *smithyhttp.RequestSendError
	var shut gateError
	switch {
	case errors.As(operation, &shut):
		cause = shut.Error()
	case noCredentials(operation):
		_, detail, _ := strings.Cut(cause, "get identity: ")
		cause = "no usable AWS credentials (" + detail + ")"
	case errors.As(operation, &api):
		message, _, _ := strings.Cut(api.ErrorMessage(), " Encoded authorization failure message")
		cause = strings.TrimSuffix(api.ErrorCode()+": "+message, ": ")
	case errors.As(operation, &send):
		cause = send.Err.Error()
	}
	return strings.Replace(err.Error(), operation.Error(), fmt.Sprintf("%s %s: %s", operation.ServiceID, operation.OperationName, cause), 1)
}

// Advice returns the next step for the AWS failures that any call can meet, or "".
func Advice(err error) string {
	var send *smithyhttp.RequestSendError
	switch {
	case noCredentials(err):
		return "Log in (aws sso login), or name a profile with --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
	case Unauthenticated(err):
		return "The AWS credentials are expired or wrong. Renew them (aws sso login), check this machine's clock, and try again."
	case Denied(err):
		return "Grant the missing permission; `lifeboat generate iam --role restore` prints the policy that lifeboat needs. An SCP, a permissions boundary or a bucket's policy can still deny a call."
	case Throttled(err):
		return "AWS is throttling this account. Try again in a minute."
	case errors.As(err, &send):
		return "AWS did not answer. Check the network, the spelling of --region, and AWS_ENDPOINT_URL if it is set."
	}
	return ""
}
