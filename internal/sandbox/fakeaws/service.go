package fakeaws

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
)

// service is what differs between AWS's services: the protocol, and the names
// of the errors that all of them have.
type service struct {
	operations map[string]operation
	// route sets the request's Action and Params.
	route func(*request) error
	// run carries out the operation and wraps its reply.
	run        func(*request) error
	writeError func(*reply, *Error)
	// eventual says that its reads can be stale.
	eventual bool

	expired, unknownKey, denied, throttled, internal, invalid, badToken string
}

var services = map[string]*service{
	"ec2": {
		operations: ec2Operations, route: routeForm, run: runResponse, writeError: writeEC2Error, eventual: true,
		expired: "RequestExpired", unknownKey: "AuthFailure", denied: "UnauthorizedOperation",
		throttled: "RequestLimitExceeded", internal: "InternalError",
		invalid: "InvalidParameterValue", badToken: "InvalidPaginationToken",
	},
	"s3": {
		operations: s3Operations, route: routeS3, run: runS3, writeError: writeS3Error,
		expired: "ExpiredToken", unknownKey: "InvalidAccessKeyId", denied: "AccessDenied",
		throttled: "SlowDown", internal: "InternalError", invalid: "InvalidArgument",
	},
	"ebs": {
		operations: ebsOperations, route: routeEBS, run: runBare, writeError: writeJSONError,
		expired: "ExpiredTokenException", unknownKey: "UnrecognizedClientException", denied: "AccessDeniedException",
		throttled: "RequestThrottledException", internal: "InternalServerException", invalid: "ValidationException",
	},
	"rbin": {
		operations: binOperations, route: routeBin, run: runBare, writeError: writeJSONError,
		expired: "ExpiredTokenException", unknownKey: "UnrecognizedClientException", denied: "AccessDeniedException",
		throttled: "ThrottlingException", internal: "InternalServerException",
		invalid: "ValidationException", badToken: "ValidationException",
	},
	"autoscaling": classic(service{operations: scalingOperations, route: routeForm, run: runQuery, eventual: true}),
	"iam":         classic(service{operations: iamOperations, route: routeForm, run: runQuery}),
	"sts":         classic(service{operations: stsOperations, route: routeForm, run: runQuery}),
	"route53":     classic(service{operations: route53Operations, route: routeRoute53, run: runResponse}),
}

// classic gives a service the errors of AWS's query protocol.
func classic(s service) *service {
	s.writeError = writeQueryError
	s.expired, s.unknownKey, s.denied = "ExpiredToken", "InvalidClientTokenId", "AccessDenied"
	s.throttled, s.internal = "Throttling", "InternalFailure"
	s.invalid, s.badToken = "ValidationError", "InvalidNextToken"
	return &s
}

func runBare(q *request) error { return q.op.run(q) }

func runResponse(q *request) (err error) {
	q.out.element(q.Action+"Response", func() { err = q.op.run(q) })
	return err
}

func runQuery(q *request) (err error) {
	q.out.element(q.Action+"Response", func() {
		q.out.element(q.Action+"Result", func() { err = q.op.run(q) })
	})
	return err
}

// statuses holds the HTTP status of each error that is not a 400.
var statuses = map[string]int{
	"PermanentRedirect": http.StatusMovedPermanently,
	"AuthFailure":       http.StatusUnauthorized,

	"AccessDenied": http.StatusForbidden, "AccessDeniedException": http.StatusForbidden,
	"UnauthorizedOperation": http.StatusForbidden, "UnrecognizedClientException": http.StatusForbidden,
	"ExpiredToken": http.StatusForbidden, "ExpiredTokenException": http.StatusForbidden,
	"InvalidAccessKeyId": http.StatusForbidden, "InvalidClientTokenId": http.StatusForbidden,

	"NoSuchBucket": http.StatusNotFound, "NoSuchKey": http.StatusNotFound, "NoSuchEntity": http.StatusNotFound,
	"NoSuchHostedZone": http.StatusNotFound, "ResourceNotFoundException": http.StatusNotFound,

	"ConditionalRequestConflict": http.StatusConflict, "ConflictException": http.StatusConflict,
	"DryRunOperation": http.StatusPreconditionFailed, "PreconditionFailed": http.StatusPreconditionFailed,
	"NotImplemented": http.StatusNotImplemented,

	"InternalError": http.StatusInternalServerError, "InternalFailure": http.StatusInternalServerError,
	"InternalServerException": http.StatusInternalServerError, "ResourceContention": http.StatusInternalServerError,
	"ServiceLinkedRoleFailure":   http.StatusInternalServerError,
	"InsufficientVolumeCapacity": http.StatusInternalServerError,

	"RequestLimitExceeded": http.StatusServiceUnavailable, "SlowDown": http.StatusServiceUnavailable,
	"ServiceUnavailable": http.StatusServiceUnavailable, "Unavailable": http.StatusServiceUnavailable,
}

func errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// fail replaces whatever the reply holds with an error.
func (w *reply) fail(s *service, e *Error) {
	region := w.header.Get(bucketRegionHeader)
	*w = *newReply()
	if region != "" {
		w.header.Set(bucketRegionHeader, region)
	}
	w.status = cmp.Or(e.Status, statuses[e.Code], http.StatusBadRequest)
	s.writeError(w, e)
}

func writeError(w *reply, e *Error) {
	w.element("Error", func() {
		w.text("Code", e.Code)
		w.text("Message", e.Message)
	})
}

func writeEC2Error(w *reply, e *Error) {
	w.element("Response", func() { w.element("Errors", func() { writeError(w, e) }) })
}

func writeQueryError(w *reply, e *Error) {
	w.element("ErrorResponse", func() { writeError(w, e) })
}

func writeS3Error(w *reply, e *Error) {
	if e.Code == "ExpiredToken" {
		w.status = http.StatusBadRequest
	}
	writeError(w, e)
}

func writeJSONError(w *reply, e *Error) {
	w.header.Set("Content-Type", "application/json")
	w.header.Set("X-Amzn-Errortype", e.Code)
	_ = json.NewEncoder(w).Encode(struct { // strings always encode, and a buffer takes all
		Message string
		Reason  string `json:",omitempty"`
	}{e.Message, e.reason})
}
