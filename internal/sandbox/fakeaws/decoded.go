package fakeaws

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// These bound the memory that decoded takes. Long replies are pages of large listings, which nothing polls.
const (
	mostDecoded    = 8192
	longestDecoded = 64 << 10
)

// decoded holds what the SDK made of each reply to a Describe call, by the reply's text. A test that polls gets the
// same reply again and again, and would otherwise spend a third of its time on XML.
var decoded = struct {
	sync.Mutex
	results map[string]reflect.Value
}{results: map[string]reflect.Value{}}

var errDecodedBefore = errors.New("the SDK has decoded this reply before")

// decodeOnce lets every call reach the account as usual, and skips only the decoding of a reply that is known.
func decodeOnce(stack *middleware.Stack) error {
	if !strings.HasPrefix(stack.ID(), "Describe") {
		return nil
	}
	call := &decoding{}
	return errors.Join(
		stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("LookUpReply", call.lookUp), middleware.After),
		stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("RememberReply", call.remember), middleware.Before))
}

// decoding is the state of one call. The SDK builds a stack for each.
type decoding struct {
	text  string
	known reflect.Value
}

func (d *decoding) lookUp(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	*d = decoding{} // A retry may get another reply.
	out, metadata, err := next.HandleDeserialize(ctx, in)
	response, ok := out.RawResponse.(*smithyhttp.Response)
	if err != nil || !ok || response.StatusCode != http.StatusOK || response.ContentLength > longestDecoded {
		return out, metadata, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return out, metadata, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	d.text = middleware.GetOperationName(ctx) + string(body)
	decoded.Lock()
	defer decoded.Unlock()
	if d.known = decoded.results[d.text]; d.known.IsValid() {
		err = errDecodedBefore
	}
	return out, metadata, err
}

func (d *decoding) remember(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	if errors.Is(err, errDecodedBefore) {
		out.Result = deepCopy(d.known).Interface()
		return out, metadata, nil
	}
	if err == nil && d.text != "" {
		result := deepCopy(reflect.ValueOf(out.Result))
		decoded.Lock()
		defer decoded.Unlock()
		if len(decoded.results) == mostDecoded {
			clear(decoded.results)
		}
		decoded.results[d.text] = result
	}
	return out, metadata, err
}

// deepCopy returns a result that its caller may change.
func deepCopy(value reflect.Value) reflect.Value {
	result := reflect.New(value.Type()).Elem()
	result.Set(value)
	unshare(result)
	return result
}

func unshare(value reflect.Value) {
	switch kind := value.Kind(); {
	case !value.CanSet():
	case kind == reflect.Pointer && !value.IsNil():
		value.Set(deepCopy(value.Elem()).Addr())
	case kind == reflect.Slice && value.Len() > 0:
		value.Set(reflect.AppendSlice(reflect.Zero(value.Type()), value))
		for i := range value.Len() {
			unshare(value.Index(i))
		}
	case kind == reflect.Struct:
		for i := range value.NumField() {
			unshare(value.Field(i))
		}
	}
}
