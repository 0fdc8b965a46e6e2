//go:build !linux

package resident

// ReleaseProgram does nothing on this system.
func ReleaseProgram() {}
