// Command confine runs a program that would listen on every address in a network namespace that has only loopback.
// The ports that it names are carried between that loopback and the machine's, through Unix sockets. It needs no root.
//
//	confine -dir DIR [-serves PORT]... [-reaches PORT]... PROGRAM [ARGUMENT]...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"runtime"
)

func main() {
	// The kernel ends the child when the thread that started it ends.
	runtime.LockOSThread()
	var serves, reaches []string
	dir := flag.String("dir", ".", "a folder for the sockets")
	inside := flag.Bool("inside", false, "internal: this is the half in the namespace")
	flag.Func("serves", "a port that the program listens on", func(port string) error { serves = append(serves, port); return nil })
	flag.Func("reaches", "a port that the program connects to", func(port string) error { reaches = append(reaches, port); return nil })
	if flag.Parse(); flag.NArg() == 0 {
		log.Fatal("confine: no program was named")
	}
	// A socket's path may be only about 100 bytes long, so they are named from their folder.
	if err := os.Chdir(*dir); err != nil {
		log.Fatal("confine: ", err)
	}
	if *inside {
		log.Fatal("confine: ", runInside(serves, reaches))
	}
	log.Fatal("confine: ", runOutside(serves, reaches))
}

func runOutside(serves, reaches []string) error {
	self, err := os.Executable()
	if err = errors.Join(err, carry(serves, tcp, socket), carry(reaches, socket, tcp)); err != nil {
		return err
	}
	cmd := command(self, append([]string{"-inside"}, os.Args[1:]...))
	cmd.SysProcAttr = attributes(true)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("this needs Linux with unprivileged user namespaces: %w", err)
	}
	return fmt.Errorf("the namespace has ended: %w", cmd.Wait())
}

func runInside(serves, reaches []string) error {
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("this needs Linux with unprivileged user namespaces: %w", err)
	}
	if err := errors.Join(carry(serves, socket, tcp), carry(reaches, tcp, socket)); err != nil {
		return err
	}
	cmd := command(flag.Arg(0), flag.Args()[1:])
	cmd.SysProcAttr = attributes(false)
	return errors.Join(fmt.Errorf("%s has ended", flag.Arg(0)), cmd.Run())
}

func command(path string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), path, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

// endpoint gives one end of a port's way.
type endpoint func(port string) (network, address string)

func tcp(port string) (network, address string)    { return "tcp", "127.0.0.1:" + port }
func socket(port string) (network, address string) { return "unix", port + ".sock" }

func carry(ports []string, from, to endpoint) error {
	for _, port := range ports {
		network, address := from(port)
		if network == "unix" {
			// An earlier run that was killed leaves its socket.
			_ = os.Remove(address)
		}
		listener, err := new(net.ListenConfig).Listen(context.Background(), network, address)
		if err != nil {
			return err
		}
		go func() {
			for {
				in, err := listener.Accept()
				if err != nil {
					log.Fatal("confine: ", err)
				}
				go splice(in, to, port)
			}
		}()
	}
	return nil
}

func splice(in net.Conn, to endpoint, port string) {
	defer func() { _ = in.Close() }()
	network, address := to(port)
	out, err := new(net.Dialer).DialContext(context.Background(), network, address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(out, in)
		_ = out.Close()
	}()
	_, _ = io.Copy(in, out)
}
