package client

import (
	"context"
	"net/http"
	"time"
)

const importsPath = "/v1/imports"

// ImportOptions says where a file's people go.
type ImportOptions struct {
	BusinessUnit string `json:"businessUnit,omitempty"`
	// Group is the group that they join, which is made if need be.
	Group string `json:"group,omitempty"`
	// Kind is that of new people and of an id column: Contact when empty.
	Kind   Kind `json:"kind,omitempty"`
	DryRun bool `json:"dryRun,omitempty"`
}

// Import is the progress and the result of one file.
type Import struct {
	ID string `json:"id"`
	// Status is running, completed or failed.
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	ImportOptions
	Columns      []Column  `json:"columns,omitempty"`
	Rows         int       `json:"rows"`
	Imported     int       `json:"imported"`
	Created      int       `json:"created"`
	RejectedRows int       `json:"rejectedRows"`
	Notes        []string  `json:"notes,omitempty"`
	CreatedAt    time.Time `json:"createdAt"`
	FinishedAt   time.Time `json:"finishedAt,omitzero"`
	// Rejected has the first 10,000. NextCursor leads to the rest, through [Client.Do].
	Rejected   []Rejection `json:"rejected"`
	NextCursor string      `json:"nextCursor,omitempty"`
}

// Column says how a header was understood.
type Column struct {
	Header string `json:"header"`
	Field  string `json:"field"`
}

// Rejection is a row that did not go in, numbered as in a spreadsheet.
type Rejection struct {
	Row    int    `json:"row"`
	Reason string `json:"reason"`
}

// StartImport uploads a CSV or XLSX file of people, and returns once it is durable. It is not idempotent.
func (c *Client) StartImport(ctx context.Context, content []byte, options ImportOptions) (*Import, error) {
	return fetch[Import](ctx, c, call{method: http.MethodPost, path: importsPath, query: options, body: file(content)})
}

// Import gets an import's progress.
func (c *Client) Import(ctx context.Context, id string) (*Import, error) {
	return fetch[Import](ctx, c, call{method: http.MethodGet, path: pathOf(importsPath, id)})
}
