package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// This is the Go code of docs/scripting.md. While it compiles, a program written from the manual does too.
var _ = func(ctx context.Context, awsConfig aws.Config) error {
	cluster := volumes.Cluster{Name: "prod.example.com", State: "s3://example-state", AWS: awsConfig}

	plan, err := restore.Prepare(ctx, cluster, restore.Options{Set: snapshot.Latest})
	if err != nil {
		return err
	}
	defer plan.Close() // a rebuild keeps a copy of the data in $TMPDIR
	fmt.Println(plan.Summary().Loses, plan.Summary().Notes)
	result, err := plan.Execute(ctx) // errors.Is(err, volumes.ErrRefused): nothing was changed

	fmt.Println(result, errors.Is(err, volumes.ErrRefused))
	return err
}

func TestTheManualShowsTheGoCodeThatCompiles(t *testing.T) {
	page, err := os.ReadFile("../../../docs/scripting.md")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("example_test.go")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, found := strings.Cut(string(page), "```go\n")
	shown, _, _ := strings.Cut(rest, "```")
	if !found || !strings.Contains(strings.ReplaceAll(string(source), "\n\t", "\n"), shown) {
		t.Errorf("example_test.go does not hold the manual's code:\n%s", shown)
	}
}
