package ui

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/text"
)

// Stream writes items as they come, since all of them may not fit in memory. It writes nothing before the first.
type Stream struct {
	out   *bufio.Writer
	flags text.Flags
	// head is the JSON document up to its first item. YAML has none.
	head    []byte
	started bool
	scratch bytes.Buffer
}

// YAMLStream writes each item as a YAML document.
func (p *Printer) YAMLStream() *Stream {
	return &Stream{out: bufio.NewWriterSize(p, 64<<10), flags: p.Flags}
}

// JSONStream writes result, whose last member must be an empty array, with the items in that array.
func (p *Printer) JSONStream(result any) (*Stream, error) {
	document, err := JSON(result, nil, p.Flags)
	if err != nil {
		return nil, err
	}
	head, ok := bytes.CutSuffix(document, []byte("]\n}\n"))
	if !ok || !bytes.HasSuffix(head, []byte("[")) {
		return nil, fmt.Errorf("%T does not end with an empty array", result)
	}
	s := p.YAMLStream()
	s.head = head
	return s, nil
}

// Started reports whether anything was written.
func (s *Stream) Started() bool { return s.started }

// Write adds an item.
func (s *Stream) Write(item json.RawMessage) error {
	if s.head == nil {
		document, err := yaml.JSONToYAML(item)
		if err != nil {
			return fmt.Errorf("write a manifest as YAML: %w", err)
		}
		return s.put("---\n", document)
	}
	const indent = "    "
	s.scratch.Reset()
	s.scratch.WriteString("\n" + indent)
	if err := json.Indent(&s.scratch, item, indent, "  "); err != nil {
		return err
	}
	return s.put(",", s.scratch.Bytes())
}

// put writes an item after the head, or after separator if it is not the first.
func (s *Stream) put(separator string, item []byte) error {
	if !s.started {
		separator = string(s.head)
	}
	s.started = true
	_, _ = s.out.WriteString(separator) // The writer keeps the error.
	_, err := s.out.Write(item)
	return err
}

// Close ends what was started. JSON gets the command's problem, if it has one, as its member "error".
func (s *Stream) Close(problem *Problem) {
	if s.head != nil && s.started {
		end := []byte("\n}\n")
		if problem != nil {
			document, _ := JSON(nil, problem, s.flags) // Text always encodes.
			end = append([]byte(","), document[1:]...)
		}
		_, _ = fmt.Fprintf(s.out, "\n  ]%s", end)
	}
	_ = s.out.Flush() // The printer keeps the error.
}
