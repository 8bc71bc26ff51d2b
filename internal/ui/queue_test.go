package ui_test

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/ui"
)

func TestAStalledReaderHoldsUpNoEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		progress := ui.NewProgress(writer)
		queue := progress.Queue()
		progress.Event(ui.Event{Step: "stop", Message: "first"})
		for range 1000 {
			_, _ = progress.Write([]byte(strings.Repeat("x", 4095) + "\n"))
		}
		queue.Flush(time.After(time.Second))
		go func() {
			queue.Flush(nil)
			progress.Event(ui.Event{Step: "start", Message: "last"})
			queue.Flush(nil)
			writer.Close()
		}()
		read, err := io.ReadAll(reader)
		lines := strings.Split(strings.TrimSpace(string(read)), "\n")
		if err != nil || len(read) > 3<<20 || !strings.HasSuffix(lines[0], "first") || !strings.HasSuffix(lines[len(lines)-1], "last") {
			t.Errorf("read %d bytes, from %q to %.80q: %v", len(read), lines[0], lines[len(lines)-1], err)
		}
		if !strings.Contains(string(read), "bytes of progress were dropped") {
			t.Error("nothing says that lines were dropped")
		}
	})
}
