package fakeaws

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"
)

type startRequest struct {
	ClientToken, Description, KmsKeyArn string
	Encrypted                           bool
	VolumeSize                          int32
	// Timeout is in minutes.
	Timeout int
	Tags    []struct{ Key, Value string }
}

func (in startRequest) validate() error {
	switch {
	case in.VolumeSize < 1 || in.VolumeSize > 64<<10:
		return invalidBecause("INVALID_VOLUME_SIZE", "The volume size is invalid.")
	case in.Timeout != 0 && (in.Timeout < 10 || in.Timeout > 4320):
		return invalidBecause("INVALID_PARAMETER_VALUE", "The timeout must be from 10 to 4320 minutes.")
	case in.KmsKeyArn != "" && (!in.Encrypted || !strings.HasPrefix(in.KmsKeyArn, "arn:")):
		return invalidBecause("INVALID_PARAMETER_VALUE", "KmsKeyArn must be an ARN, and requires Encrypted.")
	case len(in.Tags) > 50:
		return invalidBecause("INVALID_TAG", "A snapshot can have at most 50 tags.")
	}
	return nil
}

func startSnapshot(q *request) error {
	r, tags := q.region, Tags{}
	var in startRequest
	if err := json.Unmarshal(q.body, &in); err != nil {
		return invalidBecause("INVALID_PARAMETER_VALUE", err.Error())
	}
	for _, tag := range in.Tags {
		tags[tag.Key] = tag.Value
	}
	if err := cmp.Or(q.authorize(q.creation(r.snapshotAccess(&Snapshot{ID: "*"}), tags)...), in.validate()); err != nil {
		return err
	}
	for s := range r.Snapshots.all() {
		if earlier, ok := s.Content.(*Upload); ok && !s.copied && in.ClientToken != "" && earlier.token == in.ClientToken {
			if earlier.request != string(q.body) {
				return errorf("ConflictException", "The client token was used with other parameters.")
			}
			return q.writeStatus(http.StatusCreated, s)
		}
	}
	key := ""
	if in.Encrypted || r.encryptByDefault {
		key = r.resolveKey(cmp.Or(in.KmsKeyArn, r.defaultKey, r.ManagedKey()))
	}
	if !q.canEncrypt(r, "", key) {
		return &Error{Code: q.service.denied, Message: "The key " + key + " is not accessible.", reason: "DEPENDENCY_ACCESS_DENIED"}
	}
	content := &Upload{
		size: int64(in.VolumeSize) << 30, encrypted: key != "", blocks: map[int32]writtenBlock{},
		token: in.ClientToken, request: string(q.body), lastWrite: time.Now(),
	}
	s := r.Snapshots.add(Snapshot{Size: in.VolumeSize, State: "pending", KMSKey: key, Description: in.Description, Tags: tags, Content: content})
	r.cancelWhenIdle(s.ID, content, time.Duration(cmp.Or(in.Timeout, 60))*time.Minute)
	return q.writeStatus(http.StatusCreated, s)
}

// cancelWhenIdle fails a snapshot that is neither written to nor completed for a while.
func (r *Region) cancelWhenIdle(id string, content *Upload, timeout time.Duration) {
	r.account.after(time.Until(content.lastWrite.Add(timeout)), func() {
		switch {
		case content.sealed:
		case time.Since(content.lastWrite) < timeout:
			r.cancelWhenIdle(id, content, timeout)
		default:
			content.sealed = true
			r.finishSnapshot(id, 0, "the snapshot timed out")
		}
	})
}

func (q *request) writeStatus(status int, s *Snapshot) error {
	q.out.status = status
	q.out.header.Set("Content-Type", "application/json")
	return json.NewEncoder(q.out).Encode(struct {
		ID        string `json:"SnapshotId"`
		Status    string
		BlockSize int
	}{s.ID, s.State, BlockSize})
}

// openUpload returns the snapshot that a call names, if it still takes blocks.
func (q *request) openUpload() (*Snapshot, *Upload, error) {
	s, err := q.namedSnapshot()
	if err != nil {
		return nil, nil, err
	}
	content, ok := s.Content.(*Upload)
	if !ok || content.sealed {
		return nil, nil, invalidBecause("INVALID_SNAPSHOT_ID", "The snapshot '"+s.ID+"' is not open for writing.")
	}
	return s, content, nil
}

func putBlock(q *request) error {
	s, content, err := q.openUpload()
	if err != nil {
		return err
	}
	index, err := q.number("BlockIndex", 0)
	if err != nil {
		return err
	}
	if len(q.body) != BlockSize || index < 0 || int64(index)*BlockSize >= content.size {
		return invalidBecause("INVALID_BLOCK", "The block has the wrong size, or lies outside the volume.")
	}
	content.lastWrite = time.Now()
	q.withContent(content, func() error {
		sum := sha256.Sum256(q.body)
		if q.http.Header.Get("X-Amz-Checksum") != encode(string(sum[:])) {
			return invalidBecause("INVALID_PARAMETER_VALUE", "The block does not match its checksum.")
		}
		content.write(index, q.body, sum)
		q.Bytes = BlockSize
		return q.writeStatus(http.StatusCreated, s)
	})
	return nil
}

func completeSnapshot(q *request) error {
	s, content, err := q.openUpload()
	if err != nil {
		return err
	}
	count, sum := content.linearSum()
	if q.http.Header.Get("X-Amz-ChangedBlocksCount") != strconv.Itoa(count) {
		return invalidBecause("INVALID_PARAMETER_VALUE", "The number of blocks is not the one that was written.")
	}
	if given := q.http.Header.Get("X-Amz-Checksum"); given != "" && given != encode(string(sum)) {
		return invalidBecause("INVALID_PARAMETER_VALUE", "The blocks do not match the aggregated checksum.")
	}
	content.sealed = true
	q.region.finishSnapshot(s.ID, q.account.settings.SnapshotTime, "")
	return q.writeStatus(http.StatusAccepted, s)
}
