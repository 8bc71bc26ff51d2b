package scratch

import (
	"bytes"
	"context"
	"io"
	"os"
)

// holeSize is the shortest run of zeros that is left out of a file.
const holeSize = 64 << 10

var zeros [holeSize]byte

// Fill is Create for a file with the contents of src. Runs of zeros become holes: etcd preallocates most of its files.
func (d *Dir) Fill(ctx context.Context, name string, src io.Reader) (string, error) {
	f, err := d.create(name)
	if err != nil {
		return "", err
	}
	size, err := io.CopyBuffer(&sparseWriter{ctx: ctx, file: f.File}, src, make([]byte, 512<<10))
	if err == nil {
		err = f.Truncate(size)
	}
	return f.path, Explain(err)
}

type sparseWriter struct {
	ctx    context.Context
	file   *os.File
	offset int64
}

func (w *sparseWriter) Write(p []byte) (int, error) {
	if w.ctx.Err() != nil {
		return 0, context.Cause(w.ctx)
	}
	for done := 0; done < len(p); {
		done += run(p[done:], true)
		n := run(p[done:], false)
		if _, err := w.file.WriteAt(p[done:done+n], w.offset+int64(done)); err != nil {
			return done, err
		}
		done += n
	}
	w.offset += int64(len(p))
	return len(p), nil
}

// run returns the length of the leading chunks of p that are, or are not, holes.
func run(p []byte, hole bool) int {
	n := 0
	for n < len(p) {
		chunk := p[n:min(n+holeSize, len(p))]
		if bytes.Equal(chunk, zeros[:len(chunk)]) != hole {
			break
		}
		n += len(chunk)
	}
	return n
}
