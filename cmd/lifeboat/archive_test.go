package main

import (
	"strings"
	"testing"
)

func TestTheFrozenArchiveOpensWithNoAWS(t *testing.T) {
	t.Parallel()
	const frozen = "../../internal/formats/archive/testdata/"
	env := []string{"AWS_EC2_METADATA_DISABLED=true", "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}
	got := newProcess(t, env, "get", frozen+"v1.tar.zst.age", "configmap", "answer", "--identity", frozen+"identity.txt").exits(0).stdout.String()
	if !strings.Contains(got, "frozen") {
		t.Errorf("the ConfigMap is:\n%s", got)
	}
}
