// Package moto runs moto, an independent emulation of AWS, for tests that want
// a second opinion.
package moto

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

const startLimit = 3 * time.Minute

var listening = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

// Start runs moto_server, from PATH, on a free loopback port until the test
// ends, and returns its URL. It fails the test if the program is missing.
func Start(tb testing.TB) string {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "moto.log"))
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	server := exec.CommandContext(tb.Context(), "moto_server", "--host", "127.0.0.1", "--port", "0")
	server.Stdout, server.Stderr = log, log
	server.Env = append(os.Environ(), "PYTHONUNBUFFERED=1")
	if err := server.Start(); err != nil {
		tb.Fatalf("start moto, which .ci/install provides: %v", err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait() // it ends by being killed
	}()
	tb.Cleanup(func() { <-exited })
	return awaitURL(tb, log.Name(), exited)
}

func awaitURL(tb testing.TB, logPath string, exited <-chan struct{}) string {
	tb.Helper()
	for deadline := time.After(startLimit); ; {
		output, err := os.ReadFile(logPath)
		if err != nil {
			tb.Fatal(err)
		}
		if match := listening.FindSubmatch(output); match != nil {
			return string(match[1])
		}
		select {
		case <-exited:
			output, _ = os.ReadFile(logPath) // it was readable a moment ago
			tb.Fatalf("moto_server exited:\n%s", output)
		case <-deadline:
			tb.Fatalf("moto_server is not listening after %s:\n%s", startLimit, output)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Config returns an SDK configuration for the server at url, with dummy
// credentials and nothing taken from the environment.
func Config(url, region string) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String(url),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "testing", SecretAccessKey: "testing"}, nil
		}),
	}
}
