package server

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"pmkv/internal/config"
)

func transportFor(choice config.Transport) transport {
	if choice == config.PortableTransport {
		return portableTransport
	}
	return transport{"epoll", newEpoll}
}

// epoll polls level-triggered, so one read for each event is enough.
type epoll struct {
	fd     int
	wakeFD int // an eventfd
	conns  map[int32]*conn
	events [512]unix.EpollEvent
}

func newEpoll() (poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	p := &epoll{fd: fd, conns: map[int32]*conn{}}
	if p.wakeFD, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err == nil {
		// Each write is an edge, so the counter never has to be read.
		err = p.control(unix.EPOLL_CTL_ADD, p.wakeFD, unix.EPOLLIN|unix.EPOLLET)
	}
	if err != nil {
		p.close()
		return nil, os.NewSyscallError("eventfd", err)
	}
	return p, nil
}

func (p *epoll) control(operation, fd int, events uint32) error {
	return unix.EpollCtl(p.fd, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
}

// attach takes the socket away from Go's poller, by keeping only a duplicate.
func (p *epoll) attach(accepted net.Conn, c *conn) (socket, error) {
	plain, ok := accepted.(syscall.Conn)
	if !ok {
		return newNetSocket(accepted, c), nil
	}
	defer accepted.Close()
	raw, err := plain.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &epollSocket{poller: p}
	if failed := raw.Control(func(fd uintptr) { s.fd, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) }); cmp.Or(failed, err) != nil {
		return nil, cmp.Or(failed, err)
	}
	if err := p.control(unix.EPOLL_CTL_ADD, s.fd, unix.EPOLLIN); err != nil {
		s.close()
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	p.conns[int32(s.fd)] = c
	return s, nil
}

func (p *epoll) wait(timeout time.Duration) error {
	n, err := unix.EpollWait(p.fd, p.events[:], int((timeout + time.Millisecond - 1).Milliseconds()))
	if err != nil && !errors.Is(err, unix.EINTR) {
		return os.NewSyscallError("epoll_wait", err)
	}
	for _, event := range p.events[:max(n, 0)] {
		if c := p.conns[event.Fd]; c != nil {
			c.schedule(event.Events != unix.EPOLLOUT)
		}
	}
	return nil
}

func (p *epoll) watch(fd int) bool { return p.control(unix.EPOLL_CTL_ADD, fd, unix.EPOLLIN) == nil }

func (p *epoll) wake() {
	var one [8]byte
	binary.NativeEndian.PutUint64(one[:], 1)
	_, _ = unix.Write(p.wakeFD, one[:]) // it fails only after 2^64 writes
}

func (p *epoll) close() {
	_ = unix.Close(p.wakeFD)
	_ = unix.Close(p.fd)
}

type epollSocket struct {
	poller *epoll
	fd     int
}

// transfer is recv or send. They cannot block, so the scheduler is not told of
// them, and unlike read and write they skip the kernel's file layer.
func (s *epollSocket) transfer(call uintptr, buffer []byte) (n int, again bool, err error) {
	done, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)),
		unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	switch errno {
	case 0:
		return int(done), false, nil
	case unix.EAGAIN, unix.EINTR:
		return 0, true, nil
	}
	return 0, false, errno
}

func (s *epollSocket) read(buffer []byte) (int, error) {
	n, again, err := s.transfer(unix.SYS_RECVFROM, buffer)
	if n == 0 && !again && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (s *epollSocket) write(data []byte) (int, error) {
	n, _, err := s.transfer(unix.SYS_SENDTO, data)
	return n, err
}

func (s *epollSocket) want(wanted interest) error {
	var events uint32
	if wanted.read {
		events |= unix.EPOLLIN
	}
	if wanted.write {
		events |= unix.EPOLLOUT
	}
	return s.poller.control(unix.EPOLL_CTL_MOD, s.fd, events)
}

func (s *epollSocket) gone() bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLRDHUP}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

func (s *epollSocket) descriptor() int { return s.fd }

func (s *epollSocket) release() (net.Conn, error) {
	s.forget()
	file := os.NewFile(uintptr(s.fd), "")
	defer file.Close()
	return net.FileConn(file)
}

func (s *epollSocket) close() {
	s.forget()
	_ = unix.Close(s.fd) // the descriptor is released whatever it returns
}

func (s *epollSocket) forget() {
	// Closing alone would leave it polled while a child process has a copy.
	_ = s.poller.control(unix.EPOLL_CTL_DEL, s.fd, 0)
	delete(s.poller.conns, int32(s.fd))
}
