package app

import (
	"github.com/tidings/tidings/internal/campaign"
	"github.com/tidings/tidings/internal/digest"
	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/sms"
	"github.com/tidings/tidings/internal/support/operator"
	"github.com/tidings/tidings/internal/work"
)

// wireMessages adds the record of messages, and the operator's view of it.
func (w *wiring) wireMessages() {
	b := w.backends
	w.records = &message.Records{
		Store:     b.Messages,
		Listeners: []message.Listener{w.Webhooks},
	}
	w.Ledger = &sms.Ledger{Store: b.Ledger, People: b.Directory}
	w.Messages = &operator.Messages{
		Store:       w.records,
		Rollups:     b.Rollups,
		Inbox:       b.Inbox,
		Receipts:    b.Receipts,
		Engagements: b.Engagements,
		People:      b.Directory,
		Content:     w.content,
		Catalog:     w.Catalog,
		Ready:       w.ready,
	}
}

// wirePipeline adds the way from a request to its messages.
func (w *wiring) wirePipeline() {
	b := w.backends
	rollout := w.options.Inbox.StaffRollout
	w.Notifications = &notify.Pipeline{
		Store:     b.Notifications,
		Messages:  w.records,
		Operator:  w.Messages,
		Content:   w.content,
		Catalog:   w.Catalog,
		People:    b.Directory,
		Directory: w.Directory,
		Blobs:     b.Blobs,
		Push:      w.Push,
		Entities:  w.entities,
		Ready:     w.ready,
		Rollout:   notify.Rollout{Off: !rollout.Enabled, Allow: rollout.Allow},
		Tracer:    w.Tracer,
		Log:       w.Log,
	}
	if w.roles.Has(Scheduler) && w.roles.Has(Generator) {
		w.Notifications.Wholes = b.Wholes
	}
	w.handle(work.Schedule, w.refreshed(w.Notifications.Schedule))
	w.handle(work.Generate, w.Notifications.Generate)
}

func (w *wiring) wireCampaigns() {
	b := w.backends
	w.Campaigns = &campaign.Service{
		Pipeline:    w.Notifications,
		Campaigns:   b.Campaigns,
		Directory:   w.Directory,
		Engagements: b.Engagements,
		Blobs:       b.Blobs,
		Consent:     b.Consent,
		Messages:    w.records,
		Operator:    w.Messages,
		Content:     w.content,
		Catalog:     w.Catalog,
		People:      b.Directory,
		Ready:       w.ready,
		Tracer:      w.Tracer,
		Log:         w.Log,
	}
	w.Directory.History = campaign.History{Campaigns: w.Campaigns}
	w.content.WinnerOf = w.Campaigns.WinnerOf
	w.records.ChunkListeners = append(w.records.ChunkListeners, w.Campaigns.Recount)
	received := operator.Received{
		Store:            w.records,
		Catalog:          w.Catalog,
		CampaignCategory: w.Campaigns.Category,
	}
	w.Consent.Received = received.Topics
	w.handle(work.PlanCampaign, w.refreshed(w.Campaigns.Plan))
	w.handle(work.GenerateCampaign, w.refreshed(w.Campaigns.Generate))
}

func (w *wiring) wireDigests() {
	b := w.backends
	w.digests = &digest.Service{
		Pipeline:  w.Notifications,
		Digests:   b.Digests,
		Quiet:     gate.QuietHours{People: b.Directory},
		Reminders: w.Reminders,
		Follows:   b.Directory,
		Messages:  w.records,
		Content:   w.content,
		Catalog:   w.Catalog,
		Ready:     w.ready,
	}
	w.handle(work.Digest, w.refreshed(w.digests.Send))
}
