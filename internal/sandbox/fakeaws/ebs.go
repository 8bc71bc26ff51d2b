package fakeaws

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	blockTokenLife = 7 * 24 * time.Hour
	maxBlocks      = 10000
)

var ebsOperations = map[string]operation{
	"CompleteSnapshot":   changes(completeSnapshot),
	"GetSnapshotBlock":   reads(getBlock),
	"ListSnapshotBlocks": reads(listBlocks),
	"PutSnapshotBlock":   changes(putBlock),
	"StartSnapshot":      changes(startSnapshot),
}

func routeEBS(q *request) error {
	if err := q.parseParams(q.http.URL.RawQuery); err != nil {
		return err
	}
	path := strings.Split(strings.Trim(q.http.URL.Path, "/"), "/")
	switch {
	case q.http.Method == http.MethodPost && len(path) == 1:
		q.Action = "StartSnapshot"
	case q.http.Method == http.MethodPost && len(path) == 3 && path[1] == "completion":
		q.Action, q.Params["SnapshotId"] = "CompleteSnapshot", path[2]
	case q.http.Method == http.MethodPut && len(path) == 4 && path[2] == "blocks":
		q.Action, q.Params["SnapshotId"], q.Params["BlockIndex"] = "PutSnapshotBlock", path[1], path[3]
	case q.http.Method != http.MethodGet || len(path) < 3 || len(path) > 4 || path[2] != "blocks":
		q.Action = q.http.Method + " " + q.http.URL.Path
	case len(path) == 3:
		q.Action, q.Params["SnapshotId"] = "ListSnapshotBlocks", path[1]
	default:
		q.Action, q.Params["SnapshotId"], q.Params["BlockIndex"] = "GetSnapshotBlock", path[1], path[3]
	}
	return nil
}

func invalidBecause(reason, message string) error {
	return &Error{Code: "ValidationException", Message: message, reason: reason}
}

// namedSnapshot returns the snapshot that a call names, if the caller may make the call on it.
func (q *request) namedSnapshot() (*Snapshot, error) {
	r, id := q.region, q.in.Text("SnapshotId")
	s := r.Snapshots.get(id)
	if s == nil {
		return nil, cmp.Or(q.authorizeAbsent(r, id), snapshotUnknown(id))
	}
	return s, q.authorize(r.snapshotAccess(s))
}

func snapshotUnknown(id string) error {
	return &Error{Code: "ResourceNotFoundException", Message: "The snapshot '" + id + "' does not exist.", reason: "SNAPSHOT_NOT_FOUND"}
}

// readableSnapshot returns the snapshot that a call names, if the caller can read its blocks.
func (q *request) readableSnapshot() (*Snapshot, error) {
	s, err := q.namedSnapshot()
	if err != nil {
		return nil, err
	}
	if lag := q.account.settings.Unkindness.BlockLag; lag > 0 && time.Since(s.Started) < lag {
		return nil, snapshotUnknown(s.ID)
	}
	if s.checkUsable() != nil {
		return nil, invalidBecause("INVALID_SNAPSHOT_ID", "The snapshot '"+s.ID+"' is not completed, or is archived.")
	}
	if !q.canUseKey(q.region, s.KMSKey, "Decrypt") {
		return nil, &Error{Code: q.service.denied, Message: "The key " + s.KMSKey + " is not accessible for kms:Decrypt.", reason: "DEPENDENCY_ACCESS_DENIED"}
	}
	return s, nil
}

func (q *request) contentError(s *Snapshot, err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return errorf(q.service.internal, "read %s: %v", s.ID, err)
}

// listing names the listing of s whose tokens are valid.
func (s *Snapshot) listing() string { return s.ID + "#" + strconv.Itoa(s.listings) }

// blockToken ties a block to its listing and to an expiry time in Unix seconds.
func blockToken(listing string, index int32, expiry int64) string {
	return encode(fmt.Sprintf("%d/%s/%d", expiry, listing, index))
}

func validBlockToken(token, listing string, index int32) bool {
	plain, _ := base64.StdEncoding.DecodeString(token) // a malformed token fails the comparison below
	seconds, _, _ := strings.Cut(string(plain), "/")
	expiry, err := strconv.ParseInt(seconds, 10, 64)
	return err == nil && time.Now().Unix() < expiry && token == blockToken(listing, index, expiry)
}

type blockPage struct {
	Blocks     []listedBlock
	BlockSize  int32
	VolumeSize int32
	ExpiryTime int64
	NextToken  string `json:",omitempty"`
}

type listedBlock struct {
	BlockIndex int32
	BlockToken string
}

func listBlocks(q *request) error {
	s, err := q.readableSnapshot()
	if err != nil {
		return err
	}
	from, size, err := q.blockRange(s.ID)
	if err != nil {
		return err
	}
	if q.account.settings.Unkindness.RotateBlockTokens && q.in.Text("pageToken") == "" {
		q.region.Snapshots.edit(s.ID, func(s *Snapshot) { s.listings++ })
	}
	listing := q.region.Snapshots.get(s.ID).listing()
	q.withContent(s.Content, func() (err error) {
		var written []int32
		if s.Content != nil {
			if written, err = s.Content.Blocks(); err != nil {
				return q.contentError(s, err)
			}
		}
		first, _ := slices.BinarySearch(written, int32(from.index))
		written = written[first:]
		out := blockPage{Blocks: []listedBlock{}, BlockSize: BlockSize, VolumeSize: s.Size, ExpiryTime: time.Now().Add(blockTokenLife).Unix()}
		if len(written) > size {
			written, out.NextToken = written[:size], cursor{int(written[size]), size == 0}.token(s.ID)
		}
		for _, index := range written {
			out.Blocks = append(out.Blocks, listedBlock{index, blockToken(listing, index, out.ExpiryTime)})
		}
		q.out.header.Set("Content-Type", "application/json")
		return json.NewEncoder(q.out).Encode(out)
	})
	return nil
}

// blockRange returns the block index that a page starts at, and how many
// blocks it may hold. An unkind page is empty, and the next one short.
func (q *request) blockRange(snapshotID string) (from cursor, size int, err error) {
	most, err := q.bounded("maxResults", maxBlocks, 100, maxBlocks)
	if err != nil {
		return from, 0, err
	}
	from, ok := parseCursor(snapshotID, q.in.Text("pageToken"))
	if !ok {
		return from, 0, invalidBecause("INVALID_PAGE_TOKEN", "The page token is invalid.")
	}
	if q.in.Text("pageToken") == "" {
		start, err := q.bounded("startingBlockIndex", 0, 0, unpaged)
		if err != nil {
			return from, 0, err
		}
		from.index = int(start)
	}
	switch {
	case from.afterEmpty:
		return from, 1 + q.account.dice.IntN(int(most)), nil
	case q.account.emptyPage(from):
		return from, 0, nil
	}
	return from, int(most), nil
}

func getBlock(q *request) error {
	s, err := q.readableSnapshot()
	if err != nil {
		return err
	}
	index, err := q.number("BlockIndex", 0)
	if err != nil {
		return err
	}
	if s.Content == nil || !validBlockToken(q.in.Text("blockToken"), s.listing(), index) {
		return invalidBecause("INVALID_BLOCK_TOKEN", "The block token is invalid or has expired.")
	}
	corrupt := q.account.chance(q.account.settings.Unkindness.CorruptBlock)
	q.withContent(s.Content, func() error {
		block := make([]byte, BlockSize)
		n, err := s.Content.ReadAt(block, int64(index)*BlockSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return q.contentError(s, err)
		}
		clear(block[n:])
		sum := sha256.Sum256(block)
		if corrupt {
			block[BlockSize/2] ^= 1
		}
		header := q.out.header
		header.Set("Content-Type", "application/octet-stream")
		header.Set("X-Amz-Data-Length", strconv.Itoa(BlockSize))
		header.Set("X-Amz-Checksum", encode(string(sum[:])))
		header.Set("X-Amz-Checksum-Algorithm", "SHA256")
		q.out.Buffer, q.Bytes = *bytes.NewBuffer(block), BlockSize
		return nil
	})
	return nil
}
