package main

import (
	"errors"
	"slices"
	"strings"

	"filippo.io/age"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// writeArchiveKey makes a practice key for archives, and returns the variables that name it.
func writeArchiveKey(h *home) ([]string, error) {
	key, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	variables := []string{"SANDBOX_IDENTITY=" + h.path(identityFile), "SANDBOX_RECIPIENT=" + key.Recipient().String()}
	return variables, h.write(identityFile, []byte(key.String()+"\n"))
}

// needArchive keeps the cluster from being deleted while nothing could bring it back.
func needArchive(c *sandbox.Cluster) error {
	isNote := func(o fakeaws.Object) bool { return strings.HasSuffix(o.Key, "/archive.json") }
	if len(c.Account.Objects(sandbox.Vault, "")) > 0 || slices.ContainsFunc(c.Account.Objects(sandbox.Bucket, ""), isNote) {
		return nil
	}
	return errors.New("only an archive brings a deleted cluster back, and there is none; first run\n" +
		`  lifeboat snapshot --archive-to s3://` + sandbox.Vault + ` --recipient "$SANDBOX_RECIPIENT"`)
}
