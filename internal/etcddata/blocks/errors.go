package blocks

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ebs/types"
	"github.com/aws/smithy-go"
)

var (
	// ErrUnavailable means that EBS did not serve the snapshot: it is unreachable or refuses, or the snapshot
	// is gone or not completed. It says nothing about the snapshot's contents.
	ErrUnavailable = errors.New("the snapshot's blocks cannot be read")

	// ErrDenied accompanies ErrUnavailable when the cause is a missing permission.
	ErrDenied = errors.New("not permitted (allow ebs:ListSnapshotBlocks, ebs:GetSnapshotBlock and, if it is encrypted, kms:Decrypt)")

	// ErrUnwritten means that a block which was never written was read. Only OpenWritten's devices report it.
	ErrUnwritten = errors.New("the block was never written")

	// ErrChecksum means that a block arrived whole, time after time, and never matched its checksum.
	ErrChecksum = errors.New("the data does not match its SHA-256 checksum")
)

// unavailable classifies a failed call. An interruption stays an interruption.
func unavailable(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case denied(err):
		return fmt.Errorf("%w: %w: %w", ErrUnavailable, ErrDenied, err)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}

func denied(err error) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && api.ErrorCode() == "AccessDeniedException"
}

// invalid reports whether EBS rejected a request for the given reason.
func invalid(err error, reason types.ValidationExceptionReason) bool {
	v, ok := errors.AsType[*types.ValidationException](err)
	return ok && v.Reason == reason
}
