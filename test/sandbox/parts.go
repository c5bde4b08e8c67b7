package sandbox

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Part is some programs that run only when asked for. Once started, they come back with each cluster and each new hub.
type Part struct {
	// Each step may be nil. onHub and onCluster come when that has its API server, onJoin when a cluster joins a hub.
	onHub, onCluster func(ctx context.Context, c *Cluster) error
	onJoin           func(ctx context.Context, hub, c *Cluster) error
	// install comes before either.
	install func(ctx context.Context, c *Cluster) error
}

// StartPart starts a part, unless it runs already. The hub and both clusters must be up and joined.
func (s *Sandbox) StartPart(ctx context.Context, part *Part) error {
	start, _ := s.parts.LoadOrStore(part, sync.OnceValue(func() error {
		var starts errgroup.Group
		for _, c := range []*Cluster{s.Hub, s.East, s.West} {
			starts.Go(func() error { return part.startOn(ctx, c) })
		}
		return errors.Join(starts.Wait(), part.join(ctx, s.Hub, s.East), part.join(ctx, s.Hub, s.West))
	}))
	return start.(func() error)()
}

func (c *Cluster) kill(names ...string) {
	for _, name := range names {
		if p := c.Process(name); p != nil {
			p.Kill()
		}
	}
}

// eachPart takes a step for every part that has been started.
func (s *Sandbox) eachPart(step func(*Part) error) (err error) {
	for part := range s.parts.Range {
		err = errors.Join(err, step(part.(*Part)))
	}
	return err
}

func (c *Cluster) startParts(ctx context.Context) error {
	for _, part := range c.sandbox.options.Served {
		if err := part.install(ctx, c); err != nil {
			return err
		}
	}
	return c.sandbox.eachPart(func(part *Part) error { return part.startOn(ctx, c) })
}

func (p *Part) startOn(ctx context.Context, c *Cluster) error {
	step := p.onCluster
	if c.isHub() {
		step = p.onHub
	}
	if err := p.install(ctx, c); err != nil || step == nil {
		return err
	}
	return step(ctx, c)
}

func (p *Part) join(ctx context.Context, hub, c *Cluster) error {
	if p.onJoin == nil {
		return nil
	}
	return p.onJoin(ctx, hub, c)
}
