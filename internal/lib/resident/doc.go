// Package resident gives back the pages of the program's own file.
//
// Linux maps sixteen of them for each that is touched, and the initialisers of all packages touch nearly every part.
// Those that are needed again come back from the system's cache of files.
package resident
