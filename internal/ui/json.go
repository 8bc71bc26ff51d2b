package ui

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// Problem is a failure as a program reads it.
type Problem struct {
	Message  string `json:"message"`
	Next     string `json:"next"`
	ExitCode int    `json:"exitCode"`
}

// JSON returns the one document of a command: its result, in which no array or
// map is null. A problem becomes the member "error" of a result that is an
// object, or stands alone as that member when there is no result.
func JSON(result any, problem *Problem) ([]byte, error) {
	document := []byte("{}")
	if value := reflect.ValueOf(result); value.IsValid() && (value.Kind() != reflect.Pointer || !value.IsNil()) {
		var err error
		if document, err = marshal(filled(value).Interface()); err != nil {
			return nil, err
		}
	}
	if problem != nil && document[0] == '{' {
		member, err := marshal(map[string]*Problem{"error": problem})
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

// filled returns a copy of value with empty slices and maps in place of nil ones.
func filled(value reflect.Value) reflect.Value {
	t := value.Type()
	if t.Kind() != reflect.Interface && t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return value
	}
	out := reflect.New(t).Elem()
	out.Set(value)
	switch kind := t.Kind(); {
	case kind == reflect.Interface && !value.IsNil():
		out.Set(filled(value.Elem()))
	case kind == reflect.Pointer && !value.IsNil():
		out.Set(reflect.New(t.Elem()))
		out.Elem().Set(filled(value.Elem()))
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		out.Set(reflect.MakeSlice(t, value.Len(), value.Len()))
		for i := range value.Len() {
			out.Index(i).Set(filled(value.Index(i)))
		}
	case kind == reflect.Map:
		out.Set(reflect.MakeMapWithSize(t, value.Len()))
		for key, element := range value.Seq2() {
			out.SetMapIndex(key, filled(element))
		}
	case kind == reflect.Struct:
		fillFields(out)
	}
	return out
}

func fillFields(record reflect.Value) {
	for i := range record.NumField() {
		field, value := record.Type().Field(i), record.Field(i)
		tag := field.Tag.Get("json")
		switch {
		case tag == "-" || strings.Contains(tag, ",omitzero") && value.IsZero():
		case value.CanSet():
			value.Set(filled(value))
		case field.Anonymous && value.Kind() == reflect.Struct:
			fillFields(value)
		}
	}
}
