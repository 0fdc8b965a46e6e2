// Package push keeps the browsers that people have subscribed to Web Push.
package push

// Service subscribes browsers.
type Service struct{}
