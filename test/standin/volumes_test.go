package standin

import (
	"context"
	"errors"
	"testing"
)

var onEast, onWest = Volume{Cluster: "east", Handle: "data"}, Volume{Cluster: "west", Handle: "data"}

// mirrored gives a storage in which east is primary and has synced "first", and the way to lose east.
func mirrored(t *testing.T) (s *Storage, loseEast func()) {
	t.Helper()
	s = NewStorage()
	east, loseEast := context.WithCancel(t.Context())
	s.Connect(east, "east")
	s.Connect(t.Context(), "west")
	s.promote(onEast)
	if err := s.Write(onEast, "first"); err != nil || !s.Synced(onEast) {
		t.Fatalf("the first write is not synced: %v", err)
	}
	return s, loseEast
}

func holds(t *testing.T, s *Storage, east, west string) {
	t.Helper()
	if s.Read(onEast) != east || s.Read(onWest) != west {
		t.Errorf("east holds %q and west %q, not %q and %q", s.Read(onEast), s.Read(onWest), east, west)
	}
}

func TestNothingIsCopiedWhileAClusterIsCutOff(t *testing.T) {
	s, _ := mirrored(t)
	s.Disconnect("west")
	if err := s.Write(onEast, "second"); err != nil || s.Synced(onEast) {
		t.Errorf("the write failed, or counts as synced: %v", err)
	}
	holds(t, s, "second", "first")
	s.Connect(t.Context(), "west")
	holds(t, s, "second", "second")
}

func TestLostWritesOutlastTheReconnectionButNotTheResync(t *testing.T) {
	s, loseEast := mirrored(t)
	loseEast()
	s.promote(onWest)
	if err := errors.Join(s.Write(onEast, "lost"), s.Write(onWest, "new")); err != nil {
		t.Fatal(err)
	}
	s.Connect(t.Context(), "east")
	holds(t, s, "lost", "new")
	s.demote(onEast)
	s.remove(onEast)
	holds(t, s, "new", "new")
	if err := s.Write(onEast, "more"); !errors.Is(err, ErrNotPrimary) {
		t.Errorf("a write to the replica gave %v", err)
	}
}

func TestADeletedPrimaryTakesItsReplicaOnceThePeerHearsOfIt(t *testing.T) {
	s, _ := mirrored(t)
	s.Disconnect("west")
	s.remove(onEast)
	holds(t, s, "", "first")
	s.Connect(t.Context(), "west")
	holds(t, s, "", "")
}
