package page

import "bytes"

// Is reports whether a file that starts with head is one of these pages.
func Is(head []byte) bool {
	const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`
	return bytes.HasPrefix(head, []byte("<!DOCTYPE html>")) && bytes.Contains(head, []byte(policy))
}
