// Package blob is where content too large for a record is kept: frozen plans and attachments.
package blob

import "context"

// Blob is named content.
type Blob struct {
	Name    string
	Content []byte
}

// Store keeps blobs. A batch is not atomic.
type Store interface {
	// Ensure stores each blob whose name is free, and returns the content that every name then has.
	Ensure(ctx context.Context, blobs []Blob) ([][]byte, error)
	// Get leaves out the names that are absent.
	Get(ctx context.Context, names []string) (map[string][]byte, error)
	// Overwrite replaces the content of a blob that exists. It is for erasure.
	Overwrite(ctx context.Context, b Blob) error
	// Delete succeeds for names that are absent.
	Delete(ctx context.Context, names []string) error
}
