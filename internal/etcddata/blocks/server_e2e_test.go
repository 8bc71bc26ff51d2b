//go:build e2e && linux

package blocks_test

import (
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"golang.org/x/sys/unix"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	imageVariable = "LIFEBOAT_TEST_SERVE_IMAGE"
	latency       = 50 * time.Millisecond
)

// TestMain lets the test binary act as the EBS server, so that the server's heap is not counted as the reader's.
func TestMain(m *testing.M) {
	if image := os.Getenv(imageVariable); image == "" {
		m.Run()
	} else if err := serve(image); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve prints an endpoint and a snapshot id, and answers until its standard input ends.
func serve(path string) error {
	image, err := os.Open(path)
	if err != nil {
		return err
	}
	defer image.Close()
	content := &sparseImage{File: image}
	if err := content.scan(); err != nil {
		return err
	}
	account := fakeaws.New(fakeaws.Settings{NoLog: true, Unkindness: fakeaws.Unkindness{Latency: latency}})
	defer account.Close()
	server := httptest.NewServer(account)
	defer server.Close()
	fmt.Println(server.URL, account.Region(region).Snapshots.Add(fakeaws.Snapshot{Content: content, Size: volumeGiB}).ID)
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// sparseImage counts a block as written if the file has data in it.
type sparseImage struct {
	*os.File
	written []int32
}

func (s *sparseImage) Blocks() ([]int32, error) { return s.written, nil }

func (s *sparseImage) scan() error {
	for index := int64(0); ; index++ {
		off, err := s.Seek(index*blockSize, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return nil
		} else if err != nil {
			return err
		}
		index = off / blockSize
		s.written = append(s.written, int32(index))
	}
}

// remote is a snapshot behind HTTP.
type remote struct{ endpoint, id string }

func startServer(tb testing.TB, image string) remote {
	server := exec.Command(os.Args[0])
	server.Env, server.Stderr = []string{imageVariable + "=" + image}, os.Stderr
	stdin, err := server.StdinPipe()
	check(tb, err)
	stdout, err := server.StdoutPipe()
	check(tb, err)
	check(tb, server.Start())
	tb.Cleanup(func() { check(tb, errors.Join(stdin.Close(), server.Wait())) })
	var r remote
	_, err = fmt.Fscan(stdout, &r.endpoint, &r.id)
	check(tb, err)
	return r
}

// client returns a client with no open connection.
func (r remote) client() *ebs.Client {
	return cloud.EBS(aws.Config{
		Region:       region,
		BaseEndpoint: &r.endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(accessKey, "secret", ""),
	})
}
