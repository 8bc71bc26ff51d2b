package etcd_test

import (
	"errors"
	"testing"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
)

var endpoints = map[string]string{
	"10.0.0.1:4001": "10.0.0.1:4001", " HTTPS://etcd-a.internal:04001/\r\n": "etcd-a.internal:4001", "http://localhost:4002": "localhost:4002", "[::1]:4001": "[::1]:4001",
	"": "", "localhost": "", ":4001": "", "a:0": "", "a:65536": "", "unix://a:1": "", "https://a:1/v3": "", "https://me@a:1": "", "::1:4001": "", "a:http": "",
}

func TestParseEndpoint(t *testing.T) {
	for text, want := range endpoints {
		got, err := etcd.ParseEndpoint(text)
		if got.Address != want || got.Plain != (text == "http://localhost:4002") || errors.Is(err, failure.ErrUsage) != (want == "") {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func FuzzParseEndpoint(f *testing.F) {
	for text := range endpoints {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := etcd.ParseEndpoint(text)
		if err != nil {
			return
		}
		if again, err := etcd.ParseEndpoint("https://" + first.Address); again.Address != first.Address {
			t.Errorf("%q gives %q, and that %q, %v", text, first.Address, again.Address, err)
		}
	})
}
