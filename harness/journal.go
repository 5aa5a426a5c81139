package harness

import (
	"context"
	"log/slog"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/tools"
)

// journal records a batch's progress in the transcript, and reports it as events.
type journal struct{ *run }

func (j journal) Recall(_ context.Context, req tools.Request) (tools.History, error) {
	return tools.History(j.lease.Recall(req.Call, req.Assessment)), nil
}

func (j journal) Asked(ctx context.Context, req tools.Request) error {
	return j.lease.Append(ctx, ledger.Record{Kind: ledger.KindAsked, Call: req.Call, Assessment: req.Assessment})
}

func (j journal) Decided(ctx context.Context, req tools.Request, d tools.Decision) error {
	return j.lease.Append(ctx, ledger.Record{Kind: ledger.KindDecided, Call: req.Call, Assessment: req.Assessment, Decision: d})
}

func (j journal) Started(ctx context.Context, req tools.Request) error {
	if j.emit != nil {
		// First, so that a break here cancels ctx and the call never starts.
		j.emit(ToolStarting{req.Call, req.Assessment})
	}
	return j.lease.Append(ctx, ledger.Record{Kind: ledger.KindStarted, Call: req.Call, Assessment: req.Assessment})
}

func (j journal) Finished(ctx context.Context, results ...tools.Result) error {
	records := make([]ledger.Record, 0, 1) // the usual one stays on the stack
	for _, result := range results {
		records = append(records, ledger.Record{Kind: ledger.KindResult, Message: result.Message(), Unknown: result.Status == tools.Unknown})
	}
	if err := j.lease.Append(ctx, records...); err != nil {
		return err
	}
	for _, result := range results {
		level, cause := slog.LevelDebug, slog.Attr{}
		if result.Status == tools.Failed || result.Status == tools.Unknown {
			level, cause = slog.LevelWarn, slog.Any("error", result.Err)
		}
		j.log(ctx, level, "tool call ended", slog.String("tool", result.Call.Name),
			slog.String("id", result.Call.ID), slog.String("status", string(result.Status)), cause)
		if j.emit != nil {
			j.emit(ToolFinished{result})
		}
	}
	return nil
}
