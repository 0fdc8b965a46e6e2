// Package page holds the shape that every list has.
package page

// DefaultLimit is the size of a page that names none.
const DefaultLimit = 100

// Request asks for one page.
type Request struct {
	Limit  int    `json:"limit,omitempty" minimum:"1" maximum:"1000" doc:"Items on a page; 100 by default."`
	Cursor string `json:"cursor,omitempty" maxLength:"1000" doc:"The nextCursor of the page before."`
}

// Size returns how many items the page may hold.
func (r Request) Size() int {
	if r.Limit == 0 {
		return DefaultLimit
	}
	return r.Limit
}

// Of is one page of a list. The last page has no NextCursor.
type Of[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"nextCursor,omitempty"`
}

// All returns a whole list as its only page.
func All[T any](items []T) Of[T] {
	if items == nil {
		items = []T{}
	}
	return Of[T]{Items: items}
}

// Map converts the items of a page.
func Map[T, U any](p Of[T], convert func(T) U) Of[U] {
	items := make([]U, len(p.Items))
	for i, item := range p.Items {
		items[i] = convert(item)
	}
	return Of[U]{Items: items, NextCursor: p.NextCursor}
}
