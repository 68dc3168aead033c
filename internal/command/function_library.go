package command

import (
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"pmkv/internal/libraries"
	"pmkv/internal/script"
)

const loadTimeout = 500 * time.Millisecond

// functions is what has been compiled from one edition of the stored libraries.
type functions struct {
	edition   libraries.Edition
	libraries map[string]*script.Library
	byName    map[string]*script.Function // in lower case

	libraryCount, count atomic.Int64 // for those who hold no lock
}

// adopt makes some libraries the ones in use, unless two have a function in common.
func (f *functions) adopt(all map[string]*script.Library) error {
	byName := map[string]*script.Function{}
	for _, library := range all {
		for _, function := range library.Functions {
			name := strings.ToLower(function.Name)
			if byName[name] != nil {
				return errorf("ERR Function %s already exists", function.Name)
			}
			byName[name] = function
		}
	}
	f.libraries, f.byName = all, byName
	f.libraryCount.Store(int64(len(all)))
	f.count.Store(int64(len(byName)))
	return nil
}

// functions returns the stored libraries, which it compiles again after a
// restart, or if a change to them was undone.
func (c *Context) functions() (*functions, error) {
	f, stored := &c.engine.scripts.functions, libraries.Current(c.Tx)
	if f.edition == stored {
		return f, nil
	}
	all, err := c.loadLibraries(c.storedLibraries(), 10*loadTimeout) // they were quick enough once
	if err == nil {
		err = f.adopt(all)
	}
	if err == nil {
		f.edition = stored
	}
	return f, err
}

func (c *Context) storedLibraries() (codes [][]byte) {
	libraries.Each(c.Tx, func(_, code []byte) { codes = append(codes, code) })
	return codes
}

func (c *Context) loadLibraries(codes [][]byte, timeout time.Duration) (map[string]*script.Library, error) {
	loaded := map[string]*script.Library{}
	for _, code := range codes {
		library, err := c.engine.scripts.interpreter().Load(c.newLoader(timeout), string(code), c.Config().ScriptMaxMemory)
		if err != nil {
			return nil, err
		}
		loaded[library.Name] = library
	}
	return loaded, nil
}

// changeLibraries stores what edit makes of a copy of the libraries.
func (c *Context) changeLibraries(edit func(all map[string]*script.Library) error) error {
	f, err := c.functions()
	if err != nil {
		return err
	}
	before, after := f.libraries, maps.Collect(maps.All(f.libraries))
	if err := edit(after); err != nil {
		return err
	}
	if err := f.adopt(after); err != nil {
		return err
	}
	f.edition = libraries.Unknown // the store may unwind the job from here on
	for name := range before {
		if after[name] == nil {
			libraries.Delete(c.Tx, []byte(name))
		}
	}
	for name, library := range after {
		if before[name] != library {
			libraries.Put(c.Tx, []byte(name), []byte(library.Code))
		}
	}
	f.edition = libraries.Current(c.Tx)
	return nil
}

func (c *Context) addLibraries(codes [][]byte, replace, flush bool, exists string) error {
	return c.changeLibraries(func(all map[string]*script.Library) error {
		if flush {
			clear(all)
		}
		for _, code := range codes {
			if name, _ := script.LibraryName(string(code)); all[name] != nil && !replace {
				return errorf(exists, name)
			}
		}
		added, err := c.loadLibraries(codes, loadTimeout)
		maps.Copy(all, added)
		return err
	})
}
