package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	"google.golang.org/grpc/grpclog"
	"k8s.io/klog/v2"
)

// startLogging sends slog, and the libraries that log by themselves, to stderr
// with --debug and nowhere without.
func (a *app) startLogging() {
	handler := slog.DiscardHandler
	if a.debug {
		handler = slog.NewTextHandler(a.progress, &slog.HandlerOptions{Level: slog.LevelDebug})
	}
	logger := slog.New(handler)
	slog.SetDefault(logger)
	klog.SetSlogLogger(logger)
	// gRPC writes each line to the writers of all lower severities too, so one is enough.
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, slog.NewLogLogger(handler, slog.LevelDebug).Writer(), io.Discard))
}

var sdkLogger = logging.LoggerFunc(func(_ logging.Classification, format string, args ...any) {
	slog.Debug(fmt.Sprintf(format, args...))
})

// logCalls logs each attempt at an AWS call. It leaves out the parameters and
// the answer, which may hold keys.
func logCalls(stack *middleware.Stack) error {
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("LifeboatLog", logCall), middleware.After)
}

func logCall(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	began := time.Now()
	out, metadata, err := next.HandleFinalize(ctx, in)
	attrs := []slog.Attr{
		slog.String("service", awsmiddleware.GetServiceID(ctx)),
		slog.String("call", middleware.GetOperationName(ctx)),
		slog.String("region", awsmiddleware.GetRegion(ctx)),
		slog.Duration("took", time.Since(began).Round(time.Millisecond)),
	}
	if id, ok := awsmiddleware.GetRequestIDMetadata(metadata); ok {
		attrs = append(attrs, slog.String("request", id))
	}
	if err != nil {
		attrs = append(attrs, slog.String("error", err.Error()))
	}
	slog.LogAttrs(ctx, slog.LevelDebug, "aws", attrs...)
	return out, metadata, err
}
