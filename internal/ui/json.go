package ui

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/lifeboat/lifeboat/internal/text"
)

// Problem is a failure as a program reads it.
type Problem struct {
	Message  string `json:"message"`
	Next     string `json:"next"`
	ExitCode int    `json:"exitCode"`
}

// JSON returns the one document of a command: its result, in which no array or
// map is null. A problem becomes the member "error" of a result that is an
// object, or stands alone as that member when there is no result. Commands get flags.
func JSON(result any, problem *Problem, flags text.Flags) ([]byte, error) {
	document := []byte("{}")
	if value := reflect.ValueOf(result); value.IsValid() && (value.Kind() != reflect.Pointer || !value.IsNil()) {
		var err error
		if document, err = marshal(filler{flags: flags}.filled(value).Interface()); err != nil {
			return nil, err
		}
	}
	if problem != nil && document[0] == '{' {
		member, err := marshal(map[string]Problem{"error": {flags.Message(problem.Message), flags.Message(problem.Next), problem.ExitCode}})
		if err != nil {
			return nil, err
		}
		if len(document) > len("{}") {
			document[len(document)-1], member = ',', member[1:]
			member = append(document, member...)
		}
		document = member
	}
	var out bytes.Buffer
	err := json.Indent(&out, document, "", "  ")
	return append(out.Bytes(), '\n'), err
}

func marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// filler makes a result ready to be printed.
type filler struct {
	flags text.Flags
	// complete is set within a member that may hold commands.
	complete func(string) string
}

// filled returns a copy of value with empty slices and maps in place of nil ones, and with its commands complete.
func (f filler) filled(value reflect.Value) reflect.Value {
	t := value.Type()
	if t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return value
	}
	out := reflect.New(t).Elem()
	out.Set(value)
	switch kind := t.Kind(); {
	case kind == reflect.Interface && !value.IsNil():
		out.Set(f.filled(value.Elem()))
	case kind == reflect.Pointer && !value.IsNil():
		out.Set(reflect.New(t.Elem()))
		out.Elem().Set(f.filled(value.Elem()))
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		out.Set(reflect.MakeSlice(t, value.Len(), value.Len()))
		for i := range value.Len() {
			out.Index(i).Set(f.filled(value.Index(i)))
		}
	case kind == reflect.Map:
		out.Set(reflect.MakeMapWithSize(t, value.Len()))
		for key, element := range value.Seq2() {
			out.SetMapIndex(key, filler{flags: f.flags}.filled(element))
		}
	case kind == reflect.String && f.complete != nil:
		out.SetString(f.complete(value.String()))
	case kind == reflect.Struct:
		if part, ok := value.Interface().(OfCluster); ok {
			f.flags.Name = part.ClusterName()
		}
		f.fillFields(out)
	}
	return out
}

func (f filler) fillFields(record reflect.Value) {
	for i := range record.NumField() {
		field, value := record.Type().Field(i), record.Field(i)
		tag := field.Tag.Get("json")
		name, _, _ := strings.Cut(tag, ",")
		f.complete = completer(f.flags, name)
		switch {
		case tag == "-" || strings.Contains(tag, ",omitzero") && value.IsZero():
		case value.CanSet():
			value.Set(f.filled(value))
		case field.Anonymous && value.Kind() == reflect.Struct:
			f.fillFields(value)
		}
	}
}
