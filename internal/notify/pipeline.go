package notify

import (
	"log/slog"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/gather"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
	"github.com/tidings/tidings/internal/push"
	"github.com/tidings/tidings/internal/support/operator"
	"github.com/tidings/tidings/internal/upkeep/tracing"
	"github.com/tidings/tidings/internal/work"
)

// Pipeline holds what the factory, the scheduler and the generator share.
type Pipeline struct {
	Store    Store
	Messages *message.Records
	// Wholes is nil unless one database keeps everything, and this process both schedules and generates.
	Wholes WholeStore
	// Operator cancels messages.
	Operator  *operator.Messages
	Content   *plan.Store
	Catalog   *catalog.Catalog
	People    directory.Store
	Directory *directory.Directory
	// Blobs keeps who is in the crowds of a plan that is being made.
	Blobs    blob.Store
	Push     *push.Service
	Entities entity.Store
	Ready    *work.List
	// Forecast says why each message would not go now. It serves dry runs.
	Forecast Forecaster
	Rollout  Rollout
	Tracer   *tracing.Tracer
	Log      *slog.Logger

	arrivals gather.Batches[*arrival]
}
