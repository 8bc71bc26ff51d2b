package store_test

import (
	"errors"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
)

func denials(account *fakeaws.Account) (n int) {
	for _, call := range account.Calls() {
		if call.Error == "AccessDenied" {
			n++
		}
	}
	return n
}

func TestWritesToABucketThatDemandsAHeader(t *testing.T) {
	for name, c := range map[string]struct {
		bucket          fakeaws.Bucket
		encryption, acl string
		denials         int
		fails           bool
	}{
		"nothing":                {},
		"AES256, found out once": {bucket: fakeaws.Bucket{DemandsEncryption: "AES256"}, denials: 1},
		"AES256, as told":        {bucket: fakeaws.Bucket{DemandsEncryption: "AES256"}, encryption: " aes256\r"},
		"KMS, as told":           {bucket: fakeaws.Bucket{DemandsEncryption: "aws:kms"}, encryption: "alias/state"},
		"KMS, not told":          {bucket: fakeaws.Bucket{DemandsEncryption: "aws:kms"}, denials: 2, fails: true},
		"an ACL":                 {bucket: fakeaws.Bucket{DemandsACL: "bucket-owner-full-control"}, acl: "bucket-owner-full-control"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(store.EncryptionVariable, c.encryption)
			t.Setenv(store.ACLVariable, c.acl)
			account, cfg := newAccount(t)
			c.bucket.Name = "strict"
			account.Buckets.Add(c.bucket)
			s := open(t, "s3://strict", cfg)
			version, err := s.Swap(t.Context(), "a", []byte("1"), store.Absent)
			if err == nil {
				_, err = s.Swap(t.Context(), "a", []byte("2"), version)
			}
			if (err != nil) != c.fails || denials(account) != c.denials {
				t.Errorf("%v, after %d denials", err, denials(account))
			}
			if c.fails && (!cloud.Denied(err) || !strings.Contains(cloud.Brief(err), store.EncryptionVariable)) {
				t.Errorf("the error does not name the way out: %v", err)
			}
		})
	}
}

func TestAKeyThatIsDeniedIsNotReplacedByAES256(t *testing.T) {
	account, cfg := newAccount(t)
	account.Configure(func(s *fakeaws.Settings) {
		s.Before = func(fakeaws.Call) error {
			return &fakeaws.Error{Code: "AccessDenied", Message: "User is not authorized to perform: kms:GenerateDataKey"}
		}
	})
	if err := open(t, "s3://state", cfg).Put(t.Context(), "a", nil); !cloud.Denied(err) || denials(account) != 1 {
		t.Errorf("%v, after %d denials", err, denials(account))
	}
}

func TestTheEndpointOfKopsIsUsedWithItsOwnKeys(t *testing.T) {
	elsewhere, _ := newAccount(t)
	server := httptest.NewServer(elsewhere)
	defer server.Close()
	elsewhere.PutObject("state", "config", []byte("spec"))
	_, cfg := newAccount(t)
	if _, _, err := open(t, "s3://state", cfg).Get(t.Context(), "config"); !errors.Is(err, store.ErrNotFound) {
		t.Fatalf("in AWS: %v", err)
	}
	t.Setenv(store.EndpointVariable, server.URL)
	t.Setenv(store.RegionVariable, "eu-west-1")
	t.Setenv("S3_ACCESS_KEY_ID", "ELSEWHERE")
	t.Setenv("S3_SECRET_ACCESS_KEY", "secret")
	cfg.HTTPClient = nil
	if body, _, err := open(t, "s3://state", cfg).Get(t.Context(), "config"); err != nil || string(body) != "spec" {
		t.Fatalf("%q, %v", body, err)
	}
	if calls := elsewhere.Calls(); len(calls) != 1 || calls[0].AccessKey != "ELSEWHERE" {
		t.Errorf("the calls were %+v", calls)
	}
}
