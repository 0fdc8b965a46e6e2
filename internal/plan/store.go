package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	quickjson "github.com/segmentio/encoding/json"

	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/tracklink"
)

// ErrMissing means that frozen content which must exist is not in the blob store.
var ErrMissing = errors.New("stored content is missing")

// Store keeps chunks and attachments in blobs.
type Store struct {
	// TrackedLinks makes the addresses by which emails report opens and clicks.
	TrackedLinks *tracklink.Links
	// ReplyAddress returns where answers to a message come to us. It is nil unless mail comes in.
	ReplyAddress func(message string, madeAt time.Time) string
	// WinnerOf returns the variant, counted from one, that those outside a campaign's trial get, or zero while none is chosen.
	WinnerOf func(ctx context.Context, campaign string) (int, error)
	// PublicURL is where recipients can load the library's pictures, if anywhere.
	PublicURL string

	blobs blob.Store
	links *consent.Links
	// frozen spares the later stages of this process from reading a chunk back.
	frozen   recent[*Chunk]
	files    recent[[]byte]
	pictures recent[File]
}

// NewStore returns a store on blobs.
func NewStore(blobs blob.Store, links *consent.Links) *Store {
	return &Store{
		blobs:    blobs,
		links:    links,
		frozen:   recent[*Chunk]{limit: 4 << 20},
		files:    recent[[]byte]{limit: 16 << 20},
		pictures: recent[File]{limit: 16 << 20},
	}
}

const (
	chunkPrefix = "plans/"
	filePrefix  = "attachments/"
)

func chunkBlob(id string) string { return chunkPrefix + id }

func fileBlob(owner, digest string) string {
	return filePrefix + owner + "/" + digest
}

// Blob returns the chunk as it is stored.
func (c *Chunk) Blob() (blob.Blob, error) {
	encoded, err := json.Marshal(c)
	return blob.Blob{Name: chunkBlob(c.ID()), Content: encoded}, err
}

// Freeze ensures chunks, and returns the ones that stand: the first stored wins.
func (s *Store) Freeze(ctx context.Context, chunks []*Chunk) ([]*Chunk, error) {
	blobs := make([]blob.Blob, len(chunks))
	for i, c := range chunks {
		var err error
		if blobs[i], err = c.Blob(); err != nil {
			return nil, err
		}
	}
	stored, err := s.blobs.Ensure(ctx, blobs)
	if err != nil {
		return nil, err
	}
	standing := slices.Clone(chunks)
	for i, encoded := range stored {
		if !bytes.Equal(encoded, blobs[i].Content) {
			if standing[i], err = decodeChunk(chunks[i].ID(), encoded); err != nil {
				return nil, err
			}
		}
		if standing[i].Index == 0 { // the others may wait long for their turn
			s.frozen.put(standing[i].ID(), standing[i], len(encoded))
		}
	}
	return standing, nil
}

// Chunks returns the chunks that exist, by id. They are shared, and must not be changed.
func (s *Store) Chunks(ctx context.Context, ids []string) (map[string]*Chunk, error) {
	chunks := make(map[string]*Chunk, len(ids))
	var names []string
	for _, id := range ids {
		if c, ok := s.frozen.get(id); ok {
			chunks[id] = c
		} else {
			names = append(names, chunkBlob(id))
		}
	}
	if names == nil {
		return chunks, nil
	}
	stored, err := s.blobs.Get(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if encoded, ok := stored[chunkBlob(id)]; ok {
			if chunks[id], err = decodeChunk(id, encoded); err != nil {
				return nil, err
			}
		}
	}
	return chunks, nil
}

// Release says that this process will not soon need a chunk again.
func (s *Store) Release(id string) { s.frozen.remove(id) }

func decodeChunk(id string, encoded []byte) (*Chunk, error) {
	c := &Chunk{}
	if bytes.HasSuffix(encoded, []byte(`"more":true}`)) { // it is full, and growing to that would copy it twice over
		c.Targets = make([]Target, 0, ChunkSize)
	}
	if err := quickjson.Unmarshal(encoded, c); err != nil {
		return nil, fmt.Errorf("reading chunk %s: %w", id, err)
	}
	return c, nil
}

// Erase removes a chunk's data and files. A marker stays, so that the chunk cannot be frozen again.
func (s *Store) Erase(ctx context.Context, c *Chunk) error {
	files := slices.Clone(c.Plan.Attachments)
	for _, target := range c.Targets {
		files = append(files, target.Attachments...)
	}
	left := Plan{Notification: c.Plan.Notification, Templates: c.Plan.Templates, Unit: c.Plan.Unit, Sensitive: true}
	if c.Plan.Mail != nil {
		files = append(files, original)
		left.Mail = &Mail{Category: c.Plan.Mail.Category}
		left.FrozenAt = c.Plan.FrozenAt
	}
	if err := s.DeleteFiles(ctx, c.Plan.Notification, files); err != nil {
		return err
	}
	marker, err := json.Marshal(&Chunk{Index: c.Index, Erased: true, Plan: left})
	if err != nil {
		return err
	}
	s.Release(c.ID())
	return s.blobs.Overwrite(ctx, blob.Blob{Name: chunkBlob(c.ID()), Content: marker})
}

// PutFiles stores a notification's or campaign's attachments, given by digest.
func (s *Store) PutFiles(ctx context.Context, owner string, files map[string][]byte) error {
	var blobs []blob.Blob
	for digest, content := range files {
		blobs = append(blobs, blob.Blob{Name: fileBlob(owner, digest), Content: content})
	}
	_, err := s.blobs.Ensure(ctx, blobs)
	return err
}

// File returns an attachment's bytes, which must not be changed.
func (s *Store) File(ctx context.Context, owner string, a Attachment) ([]byte, error) {
	name := fileBlob(owner, a.SHA256)
	if content, ok := s.files.get(name); ok {
		return content, nil
	}
	stored, err := s.blobs.Get(ctx, []string{name})
	if err != nil {
		return nil, err
	}
	content, ok := stored[name]
	if !ok {
		return nil, fmt.Errorf("attachment %q: %w", a.Filename, ErrMissing)
	}
	s.files.put(name, content, len(content))
	return content, nil
}

// DeleteFiles removes a notification's attachments.
func (s *Store) DeleteFiles(ctx context.Context, owner string, files []Attachment) error {
	if len(files) == 0 {
		return nil
	}
	names := make([]string, len(files))
	for i, a := range files {
		names[i] = fileBlob(owner, a.SHA256)
		s.files.remove(names[i])
	}
	return s.blobs.Delete(ctx, names)
}

// recent holds values up to a total size, and starts afresh when that is passed.
type recent[V any] struct {
	limit int

	mu      sync.Mutex
	entries map[string]sized[V]
	total   int
}

type sized[V any] struct {
	value V
	size  int
}

func (r *recent[V]) put(name string, value V, size int) {
	size += len(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil || r.total+size > r.limit {
		r.entries, r.total = map[string]sized[V]{}, 0
	}
	r.total += size - r.entries[name].size
	r.entries[name] = sized[V]{value, size}
}

func (r *recent[V]) get(name string) (V, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry, ok := r.entries[name]
	return entry.value, ok
}

func (r *recent[V]) remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.total -= r.entries[name].size
	delete(r.entries, name)
}

// File is an attachment with its bytes.
type File struct {
	Attachment
	Content []byte `json:"-"`
	// IsOfLibrary marks a picture that the page shows by its address, and that nobody attached.
	IsOfLibrary bool `json:"-"`
}
