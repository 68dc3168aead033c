// Package formattest opens stores that released versions of pmkv wrote, so that
// no later version can lose the ability to.
//
// For each version of the format, testdata holds a store and a listing of its
// contents. Neither may change once it is released. For a new version, run
//
//	go test ./internal/formattest -generate v2
package formattest
