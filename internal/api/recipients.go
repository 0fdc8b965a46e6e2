package api

import (
	"context"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/page"
)

type recipientQuery struct {
	directory.Filter
	page.Request
}

type recipientBatch struct {
	Items []*directory.Recipient `json:"items" required:"true" maxItems:"1000"`
}

type batchResult struct {
	Stored int `json:"stored"`
}

func (s *server) recipientRoutes() {
	const recipient = "/v1/recipients/{kind}/{id}"
	handle(s, route{pattern: "GET /v1/recipients", id: "listRecipients", summary: "Find recipients, in order of kind and id"},
		func(ctx context.Context, c *call[recipientQuery, none]) (page.Of[*directory.Recipient], error) {
			return s.Directory.Recipients(ctx, c.who, c.params.Filter, c.params.Request)
		})
	handle(s, route{pattern: "POST /v1/recipients/batch", id: "putRecipients", routine: true, summary: "Make or replace many recipients, all or none", bodyLimit: 32 << 20},
		func(ctx context.Context, c *call[none, recipientBatch]) (batchResult, error) {
			return batchResult{len(c.body.Items)}, s.Directory.PutRecipients(ctx, c.who, c.body.Items)
		})
	handle(s, route{pattern: "PUT " + recipient, id: "putRecipient", routine: true, summary: "Make or replace a recipient"},
		func(ctx context.Context, c *call[directory.Ref, directory.Recipient]) (*directory.Recipient, error) {
			c.body.Kind, c.body.ID = c.params.Kind, c.params.ID
			return &c.body, s.Directory.PutRecipient(ctx, c.who, &c.body)
		})
	handle(s, route{pattern: "GET " + recipient, id: "getRecipient", summary: "Get a recipient"},
		func(ctx context.Context, c *call[directory.Ref, none]) (*directory.Recipient, error) {
			return s.Directory.Recipient(ctx, c.who, c.params)
		})
	handle(s, route{pattern: "DELETE " + recipient, id: "deleteRecipient", summary: "Remove a recipient; its messages stay on record"},
		func(ctx context.Context, c *call[directory.Ref, none]) (none, error) {
			return none{}, s.Directory.DeleteRecipient(ctx, c.who, c.params)
		})
}
