package snapshot

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
)

// versioned is what is kept of an object, with what tells two copies of it apart.
type versioned[T any] struct {
	value               T
	version, generation int64
}

// latest keeps the newest copy of each object, whatever the order in which they come.
type latest[K comparable, T any] struct {
	copies map[K]versioned[T]
	// doubts holds the objects of which two copies differ and neither is known to be newer.
	doubts map[K]string
}

func newLatest[K comparable, T any]() latest[K, T] {
	return latest[K, T]{map[K]versioned[T]{}, map[K]string{}}
}

func (l latest[K, T]) put(key K, o *load.Object, value T) {
	version, _ := strconv.ParseInt(o.Meta.ResourceVersion, 10, 64)
	next := versioned[T]{value, version, o.Meta.Generation}
	switch known, seen := l.copies[key]; {
	case !seen || next.version > known.version || next.version == known.version && next.generation > known.generation:
		l.copies[key] = next
		delete(l.doubts, key)
	case next.version == 0 && known.version == 0 && next.generation == known.generation && !reflect.DeepEqual(known.value, value):
		l.doubts[key] = fmt.Sprintf("%s %s/%s stands twice with different contents, and no resourceVersion tells which is newer",
			o.Kind.Kind, o.Meta.Namespace, o.Meta.Name)
	}
}
