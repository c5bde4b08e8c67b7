package standin

import (
	"context"
	"errors"
	"sync"
)

// Volume names one cluster's copy of a volume. An RBD volume and its replica have the same handle.
type Volume struct{ Cluster, Handle string }

// ErrNotPrimary is the answer to a write to a replica.
var ErrNotPrimary = errors.New("the volume is not primary")

type mirrorRole int

const (
	unmirrored mirrorRole = iota
	primary
	// demoted was the primary, and keeps its bytes until another is.
	demoted
	replica
	// retired was the primary when mirroring ended. Its replica goes once the peer hears of that.
	retired
)

type image struct {
	role mirrorRole
	// data is what a reader finds, and synced what the last sync took.
	data, synced string
	// volSyncPVC is set if VolSync, which pairs volumes by their PVC's name, does the copying.
	volSyncPVC key
}

type volSyncEnd struct {
	cluster string
	pvc     key
}

// Storage is a stand-in for the Ceph clusters of two peers, and for VolSync's movers. A volume holds a few bytes,
// which are copied at once while both peers are connected. It outlives the clusters, as disks do.
type Storage struct {
	mutex  sync.Mutex
	images map[Volume]*image
	// destinations has the volume into which VolSync copies each PVC.
	destinations map[volSyncEnd]Volume
	// connections has a context for each cluster, which ends when it is lost.
	connections map[string]context.Context
}

// NewStorage gives one with no volumes, and no cluster connected.
func NewStorage() *Storage {
	return &Storage{images: map[Volume]*image{}, destinations: map[volSyncEnd]Volume{}, connections: map[string]context.Context{}}
}

// Connect lets a cluster replicate until ctx ends.
func (s *Storage) Connect(ctx context.Context, cluster string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.connections[cluster] = ctx
	s.replicateAll()
}

// Disconnect cuts a cluster off from its peer.
func (s *Storage) Disconnect(cluster string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.connections, cluster)
}

// Read gives a volume's bytes. A new one has none.
func (s *Storage) Read(v Volume) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.image(v).data
}

// Write replaces a volume's bytes, just before a sync.
func (s *Storage) Write(v Volume, data string) error { return s.write(v, data, true) }

// WriteUnsynced replaces them just after one. Only a demotion or a final sync then takes them to the peer.
func (s *Storage) WriteUnsynced(v Volume, data string) error { return s.write(v, data, false) }

func (s *Storage) write(v Volume, data string, syncs bool) (err error) {
	s.change(v, func(i *image) {
		if i.role == demoted || i.role == replica {
			err = ErrNotPrimary
		} else if i.data = data; syncs {
			i.synced = data
		}
	})
	return err
}

// Synced reports whether a volume is primary, and its replica has the same bytes.
func (s *Storage) Synced(v Volume) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	own := s.image(v)
	peer, connected := s.peerOf(v)
	return connected && own.role == primary && s.image(peer).role == replica && s.image(peer).data == own.data
}

// promote needs no leave from the peer, so a failover makes two primaries. Nothing is copied between those.
func (s *Storage) promote(v Volume) {
	s.change(v, func(i *image) { i.role = primary })
}

// demote hands the last writes over. If the peer is primary already, a resync overwrites them.
func (s *Storage) demote(v Volume) {
	s.change(v, func(i *image) {
		if i.role == primary {
			i.role, i.synced = demoted, i.data
		}
	})
}

// stopMirroring takes a primary's replica away. Any other copy stays, to be promoted later.
func (s *Storage) stopMirroring(v Volume) {
	s.change(v, func(i *image) {
		if i.role == primary {
			i.role = retired
		}
	})
}

// remove is a driver's deletion, which reports success for a mirrored copy that is not primary, and leaves it.
func (s *Storage) remove(v Volume) {
	s.change(v, func(i *image) {
		switch {
		case i.volSyncPVC != key{}:
			if end := (volSyncEnd{v.Cluster, i.volSyncPVC}); s.destinations[end] == v {
				delete(s.destinations, end)
			}
			*i = image{}
		case i.role == primary, i.role == retired:
			*i = image{role: retired}
		case i.role == unmirrored:
			*i = image{}
		}
	})
}

// clone gives a new volume the bytes that another has now.
func (s *Storage) clone(from, to Volume) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.images[to] = &image{data: s.image(from).data}
}

// send makes a volume VolSync's source for a PVC.
func (s *Storage) send(v Volume, pvc key) {
	s.change(v, func(i *image) {
		i.role, i.volSyncPVC = primary, pvc
		delete(s.destinations, volSyncEnd{v.Cluster, pvc})
	})
}

// finalSync sends a source's last writes.
func (s *Storage) finalSync(v Volume) {
	s.change(v, func(i *image) { i.synced = i.data })
}

// receive makes a volume VolSync's destination for a PVC.
func (s *Storage) receive(v Volume, pvc key) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if end := (volSyncEnd{v.Cluster, pvc}); s.destinations[end] != v {
		s.destinations[end], s.image(v).role, s.image(v).volSyncPVC = v, replica, pvc
		s.replicateAll()
	}
}

func (s *Storage) change(v Volume, edit func(*image)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	edit(s.image(v))
	s.replicate(v)
	if peer, connected := s.peerOf(v); connected {
		s.replicate(peer)
	}
}

func (s *Storage) image(v Volume) *image {
	if s.images[v] == nil {
		s.images[v] = &image{}
	}
	return s.images[v]
}

// peerOf gives the volume at the other end, if that can be reached.
func (s *Storage) peerOf(v Volume) (peer Volume, connected bool) {
	if own := s.connections[v.Cluster]; own == nil || own.Err() != nil {
		return Volume{}, false
	}
	for cluster, connection := range s.connections {
		if cluster == v.Cluster || connection.Err() != nil {
			continue
		}
		if pvc := s.image(v).volSyncPVC; pvc != (key{}) {
			peer, connected = s.destinations[volSyncEnd{cluster, pvc}]
			return peer, connected
		}
		return Volume{Cluster: cluster, Handle: v.Handle}, true
	}
	return Volume{}, false
}

func (s *Storage) replicateAll() {
	for v := range s.images {
		s.replicate(v)
	}
}

// replicate takes one volume's state to its peer.
func (s *Storage) replicate(v Volume) {
	peer, connected := s.peerOf(v)
	if !connected {
		return
	}
	switch from, to := s.image(v), s.image(peer); {
	case from.role == primary && to.role != primary, from.role == demoted && to.role == replica:
		to.role, to.data, to.synced = replica, from.synced, from.synced
	case from.role == retired:
		if from.role = unmirrored; to.role == replica {
			*to = image{}
		}
	}
}
