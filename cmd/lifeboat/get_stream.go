package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/ui"
)

// manifestStream writes manifests as they come: as YAML documents, or as the items of a JSON List.
type manifestStream struct {
	out  *bufio.Writer
	json bool
	// start is the JSON document up to its first item.
	start   string
	started bool
	scratch bytes.Buffer
}

const listStart = "{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": ["

func newManifestStream(out io.Writer, asJSON bool) *manifestStream {
	return &manifestStream{out: bufio.NewWriterSize(out, 64<<10), json: asJSON, start: listStart}
}

// newArrayStream writes items into the empty array that is the last member of a JSON result.
func newArrayStream(out io.Writer, result any) (*manifestStream, error) {
	document, err := ui.JSON(result, nil)
	stream := newManifestStream(out, true)
	stream.start = string(bytes.TrimSuffix(document, []byte("]\n}\n")))
	return stream, err
}

func (s *manifestStream) write(manifest json.RawMessage) error {
	if s.json {
		return s.writeItem(manifest)
	}
	document, err := yaml.JSONToYAML(manifest)
	if err != nil {
		return fmt.Errorf("write a manifest as YAML: %w", err)
	}
	return s.put("", "---\n", document)
}

func (s *manifestStream) writeItem(manifest json.RawMessage) error {
	const indent = "    "
	s.scratch.Reset()
	s.scratch.WriteString("\n" + indent)
	if err := json.Indent(&s.scratch, manifest, indent, "  "); err != nil {
		return err
	}
	return s.put(s.start, ",", s.scratch.Bytes())
}

// put writes an item after start, or after separator if it is not the first.
func (s *manifestStream) put(start, separator string, item []byte) error {
	if !s.started {
		separator = start
	}
	s.started = true
	_, _ = s.out.WriteString(separator) // The writer keeps the error.
	_, err := s.out.Write(item)
	return err
}

// close ends what was started. A List gets the command's problem, if it has one, as its member "error".
func (s *manifestStream) close(problem *ui.Problem) {
	if s.json && s.started {
		end := []byte("\n}\n")
		if problem != nil {
			document, _ := ui.JSON(nil, problem) // Text always encodes.
			end = append([]byte(","), document[1:]...)
		}
		_, _ = fmt.Fprintf(s.out, "\n  ]%s", end)
	}
	_ = s.out.Flush() // The printer keeps the error.
}
