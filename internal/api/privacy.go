package api

import (
	"context"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/privacy"
)

func (s *server) privacyRoutes() {
	const recipient = "POST /v1/recipients/{kind}/{id}"
	handle(s, route{pattern: recipient + "/export", id: "exportRecipient", summary: "Gather all that is kept about a person", optionalBody: true},
		func(ctx context.Context, c *call[directory.Ref, privacy.Scope]) (*privacy.Export, error) {
			return s.Privacy.Export(ctx, c.who, c.params, c.body)
		})
	handle(s, route{pattern: recipient + "/erase", id: "eraseRecipient", summary: "Erase a person's data for good", optionalBody: true},
		func(ctx context.Context, c *call[directory.Ref, privacy.Scope]) (privacy.Erasure, error) {
			return s.Privacy.Erase(ctx, c.who, c.params, c.body)
		})
}
