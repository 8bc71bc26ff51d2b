package metrics

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// maxFile is room for the series of thousands of clusters.
	maxFile = 32 << 20
	// lockWait is long beside the milliseconds for which a run holds the lock.
	lockWait = 20 * time.Second
)

// namePrefix starts the name of every metric of lifeboat's.
const namePrefix = "lifeboat_"

var errForeign = errors.New("it holds something other than lifeboat's metrics, which would be lost")

// isForeign reports whether another tool wrote to a file. What a crash leaves of lifeboat's own is not foreign.
func isForeign(body []byte, samples []sample) bool {
	if slices.ContainsFunc(samples, func(s sample) bool { return !strings.HasPrefix(s.name, namePrefix) }) {
		return true
	}
	return len(bytes.Trim(body, "\x00 \t\r\n")) > 0 && !bytes.Contains(body, []byte(namePrefix))
}

// writeFile merges runs into the file at path.
func writeFile(ctx context.Context, path string, runs []Run) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	lock, err := lockDirectory(ctx, filepath.Dir(path))
	if err != nil {
		return err
	}
	defer lock.Close()
	old, err := readFile(path)
	if err != nil {
		return err
	}
	samples := parse(old)
	if isForeign(old, samples) {
		return errForeign
	}
	families, err := merge(samples, runs).families()
	if err != nil {
		return err
	}
	return atomicfile.Fill(path, 0o644, func(w io.Writer) error {
		for _, family := range families {
			if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
				return err
			}
		}
		return nil
	})
}

// lockDirectory keeps other runs out until the result is closed. The file
// itself cannot hold the lock, since every run replaces it.
func lockDirectory(ctx context.Context, path string) (io.Closer, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = wait.Poll(ctx, lockWait, time.Second, func() (bool, error) {
		err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR) {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		dir.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return dir, nil
}

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is larger than %d MiB, so it is not a file that lifeboat wrote", maxFile>>20)
	}
	return os.ReadFile(path)
}

// parse returns the samples of a file. It reads each line by itself, so that
// damage costs only the lines it touches. A last line with no end may have lost
// digits, and is dropped.
func parse(body []byte) []sample {
	var samples []sample
	seen := map[string]bool{}
	for line := range bytes.Lines(body) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			continue
		}
		if s, ok := parseLine(strings.TrimSpace(string(line))); ok && !seen[s.series()] {
			seen[s.series()] = true
			samples = append(samples, s)
		}
	}
	return samples
}

func parseLine(line string) (sample, bool) {
	// The parser expects what went before to name a line that starts with a brace.
	if line == "" || line[0] == '#' || line[0] == '{' {
		return sample{}, false
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(line + "\n"))
	if err != nil {
		return sample{}, false
	}
	for name, family := range families {
		metric := family.GetMetric()[0]
		s := gauge(name, metric.GetUntyped().GetValue())
		for _, label := range metric.GetLabel() {
			if strings.HasPrefix(label.GetName(), model.ReservedLabelPrefix) {
				return sample{}, false
			}
			if label.GetValue() != "" {
				s.labels[label.GetName()] = label.GetValue()
			}
		}
		return s, true
	}
	return sample{}, false
}

// scope is the series that are replaced together.
type scope struct{ name, cluster, region, command string }

func scopeOf(s sample) scope {
	return scope{s.name, s.labels[ClusterLabel], s.labels[RegionLabel], s.labels[CommandLabel]}
}

// merge returns old with what runs replace taken out, and their figures added.
func merge(old []sample, runs []Run) collection {
	fresh := map[scope][]sample{}
	for _, run := range runs {
		own := map[scope][]sample{}
		for _, s := range run.samples() {
			maps.Copy(s.labels, run.labels())
			own[scopeOf(s)] = append(own[scopeOf(s)], s)
		}
		maps.Copy(fresh, own)
	}
	merged := slices.DeleteFunc(old, func(s sample) bool { return fresh[scopeOf(s)] != nil })
	for _, samples := range fresh {
		merged = append(merged, samples...)
	}
	return merged
}
