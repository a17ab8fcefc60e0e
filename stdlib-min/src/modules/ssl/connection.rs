//! One end of a TLS connection, as a machine that is fed the peer's bytes and gives bytes to send.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::Ipv4Addr;
use std::sync::Arc;

use minipy_vm::prelude::*;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::{Accepted, AcceptedAlert, Acceptor};
use rustls::{ClientConfig, ClientConnection, Error, HandshakeKind};

use super::error::{self, Refusal};
use super::settings::Settings;
use super::trust::Chain;
use super::verifier::{HostCheck, Verifier};

pub struct Connection(Guarded<Box<State>>);

class!(Connection, "_tls.Connection", [], natives: &[Connection::NATIVES]);

/// A client's configuration, which has the tickets that its connections have been given.
pub struct Session(Arc<ClientConfig>);

class!(Session, "_tls.Session", []);

enum Stage {
    AwaitingHello(Box<Acceptor>),
    /// The server's settings may depend on the name in the hello.
    Greeted(Box<Accepted>),
    Running(Box<rustls::Connection>, Arc<Verifier>),
    Abandoned,
}

struct State {
    stage: Stage,
    session: Option<Arc<ClientConfig>>,
    host: Option<String>,
    plaintext: VecDeque<u8>,
    /// The answer to a hello that was refused.
    alert: Vec<u8>,
    has_peer_closed: bool,
    verdict: Option<Result<Chain, Refusal>>,
    key_log: String,
}

impl State {
    fn new(stage: Stage) -> Self {
        Self {
            stage,
            session: None,
            host: None,
            plaintext: VecDeque::new(),
            alert: Vec::new(),
            has_peer_closed: false,
            verdict: None,
            key_log: String::new(),
        }
    }

    fn running(&self) -> Option<&rustls::Connection> {
        match &self.stage {
            Stage::Running(tls, _) => Some(tls),
            _ => None,
        }
    }

    /// Takes some bytes from the front of the input.
    fn advance(&mut self, input: &mut &[u8]) -> Result<(), Error> {
        let overflowed = |_| Error::PeerSentOversizedRecord;
        match &mut self.stage {
            Stage::AwaitingHello(acceptor) => {
                acceptor.read_tls(input).map_err(overflowed)?;
                match acceptor.accept() {
                    Ok(Some(accepted)) => self.stage = Stage::Greeted(Box::new(accepted)),
                    Ok(None) => {}
                    Err(refusal) => return Err(self.abandon(refusal)),
                }
            }
            Stage::Running(tls, _) if !self.has_peer_closed => {
                tls.read_tls(input).map_err(overflowed)?;
                let progress = tls.process_new_packets()?;
                self.has_peer_closed = progress.peer_has_closed();

                let mut arrived = vec![0; progress.plaintext_bytes_to_read()];
                tls.reader().read_exact(&mut arrived).map_err(overflowed)?;
                self.plaintext.extend(&arrived);
            }
            _ => *input = &[],
        }
        Ok(())
    }

    fn abandon(&mut self, (error, mut alert): (Error, AcceptedAlert)) -> Error {
        alert
            .write_all(&mut self.alert)
            .expect("a vector takes anything");
        self.stage = Stage::Abandoned;
        error
    }

    fn answer(&mut self, settings: &Settings) -> Result<(), Error> {
        let Stage::Greeted(accepted) = std::mem::replace(&mut self.stage, Stage::Abandoned) else {
            return Err(Error::HandshakeNotComplete);
        };
        let hello = accepted.client_hello();
        let offered = Vec::from_iter(hello.alpn().into_iter().flatten());
        let config = settings.for_server(&offered)?;

        let outcome = accepted.into_connection(Arc::new(config));
        let mut tls = outcome.map_err(|refusal| self.abandon(refusal))?;
        tls.set_buffer_limit(None);
        self.stage = Stage::Running(Box::new(tls.into()), settings.verifier.clone());
        Ok(())
    }

    fn take_findings(&mut self) {
        if let Stage::Running(_, verifier) = &self.stage {
            let findings = std::mem::take(&mut *verifier.findings());
            self.key_log += &findings.key_log;
            if findings.verdict.is_some() {
                self.verdict = findings.verdict;
            }
        }
    }
}

fn chain_value(chain: &[CertificateDer]) -> Vec<Value> {
    chain.iter().map(|der| der[..].into()).collect()
}

impl Connection {
    fn of(state: State) -> Ref<Self> {
        Ref::new(Self(Guarded::new(Box::new(state))))
    }

    /// Takes a step that may call the verifier.
    fn step(
        &self,
        thread: &mut Thread,
        step: impl FnOnce(&mut State) -> Result<(), Error>,
    ) -> PyResult<()> {
        let state = self.0.get_mut(thread);
        let outcome = step(state);
        state.take_findings();

        let Err(failure) = outcome else { return Ok(()) };
        if let Some(Err(refusal)) = state.verdict {
            let host = state.host.clone();
            return Err(error::refused(thread, refusal, host.as_deref()));
        }
        Err(error::protocol_failure(thread, &failure))
    }
}

#[natives]
impl Connection {
    /// Start a client. A session must be that of an earlier client with the same settings.
    #[staticmethod]
    fn client(
        thread: &mut Thread,
        settings: &Settings,
        host: Maybe<&str>,
        session: Maybe<&Session>,
    ) -> PyResult<Ref<Self>> {
        let name = match host.map(ServerName::try_from) {
            Some(Ok(name)) => name.to_owned(),
            // `rustls` wants a name, and sends none that is an address.
            _ if settings.verifier.host_check == HostCheck::None => Ipv4Addr::UNSPECIFIED.into(),
            _ => return Err(error::refused(thread, Refusal::WrongHost, host)),
        };
        let config = match session {
            Some(session) => Ok(session.0.clone()),
            None => settings.for_client().map(Arc::new),
        };
        let Ok(config) = config else {
            return Err(error::failure(thread, "SSL", "NO_PROTOCOLS_AVAILABLE"));
        };

        let mut tls = ClientConnection::new(config.clone(), name)
            .map_err(|failure| error::protocol_failure(thread, &failure))?;
        tls.set_buffer_limit(None);
        let stage = Stage::Running(Box::new(tls.into()), settings.verifier.clone());
        Ok(Self::of(State {
            session: Some(config),
            host: host.map(String::from),
            ..State::new(stage)
        }))
    }

    /// Start a server, which waits for a hello.
    #[staticmethod]
    fn server() -> Ref<Self> {
        Self::of(State::new(Stage::AwaitingHello(Box::default())))
    }

    /// Take bytes from the peer, which must not go past the end of a record.
    fn feed(&self, thread: &mut Thread, data: Data) -> PyResult<()> {
        let mut input = &data[..];
        while !input.is_empty() {
            self.step(thread, |state| state.advance(&mut input))?;
        }
        Ok(())
    }

    /// Return the server name and the suites of a hello that has not been answered, or None.
    fn hello(&self, thread: &Thread) -> Option<Value> {
        let Stage::Greeted(accepted) = &self.0.get(thread).stage else {
            return None;
        };
        let hello = accepted.client_hello();
        let suites = hello.cipher_suites().iter();
        let suites = Vec::from_iter(suites.map(|&suite| Value::from(u16::from(suite))));
        Some((hello.server_name(), suites).into())
    }

    /// Answer the hello, with these settings.
    fn answer(&self, thread: &mut Thread, settings: &Settings) -> PyResult<()> {
        self.step(thread, |state| state.answer(settings))
    }

    /// Return the bytes that should now go to the peer.
    fn take_output(&self, thread: &mut Thread) -> PyResult<Vec<u8>> {
        let state = self.0.get_mut(thread);
        let mut output = std::mem::take(&mut state.alert);
        if let Stage::Running(tls, _) = &mut state.stage {
            while tls.wants_write() {
                tls.write_tls(&mut output)?;
            }
        }
        Ok(output)
    }

    /// Return the new lines for the log of keys.
    fn take_key_log(&self, thread: &mut Thread) -> String {
        std::mem::take(&mut self.0.get_mut(thread).key_log)
    }

    /// Return at most so many of the bytes that have been decrypted.
    fn read(&self, thread: &mut Thread, most: i64) -> Vec<u8> {
        let plaintext = &mut self.0.get_mut(thread).plaintext;
        let mut taken = vec![0; plaintext.len().min(most as usize)];
        plaintext.read_exact(&mut taken).expect("it has that many");
        taken
    }

    /// Encrypt bytes for the peer.
    fn write(&self, thread: &mut Thread, data: Data) -> PyResult<()> {
        if let Stage::Running(tls, _) = &mut self.0.get_mut(thread).stage {
            return Ok(tls.writer().write_all(&data)?);
        }
        Err(error::failure(thread, "SSL", "UNINITIALIZED"))
    }

    /// Tell the peer that nothing more will be written.
    fn close(&self, thread: &mut Thread) {
        if let Stage::Running(tls, _) = &mut self.0.get_mut(thread).stage {
            tls.send_close_notify();
        }
    }

    /// How many decrypted bytes have not been read.
    #[getter]
    fn pending(&self, thread: &Thread) -> usize {
        self.0.get(thread).plaintext.len()
    }

    /// Whether the handshake has ended well.
    #[getter]
    fn is_established(&self, thread: &Thread) -> bool {
        let tls = self.0.get(thread).running();
        tls.is_some_and(|tls| !tls.is_handshaking())
    }

    /// Whether the handshake resumed an earlier session.
    #[getter]
    fn is_resumed(&self, thread: &Thread) -> bool {
        let tls = self.0.get(thread).running();
        tls.is_some_and(|tls| tls.handshake_kind() == Some(HandshakeKind::Resumed))
    }

    /// Whether the peer has said that it will write no more.
    #[getter]
    fn has_peer_closed(&self, thread: &Thread) -> bool {
        self.0.get(thread).has_peer_closed
    }

    /// The number of the cipher suite, once it is agreed.
    #[getter]
    fn suite(&self, thread: &Thread) -> Option<u16> {
        let suite = self.0.get(thread).running()?.negotiated_cipher_suite()?;
        Some(suite.suite().into())
    }

    /// The application protocol, if one is agreed.
    #[getter]
    fn protocol(&self, thread: &Thread) -> Option<Value> {
        Some(self.0.get(thread).running()?.alpn_protocol()?.into())
    }

    /// The certificates that the peer sent, if any.
    #[getter]
    fn sent_chain(&self, thread: &Thread) -> Option<Vec<Value>> {
        let tls = self.0.get(thread).running()?;
        tls.peer_certificates().map(chain_value)
    }

    /// The path from the peer's certificate to a trusted one, if this handshake found one.
    #[getter]
    fn verified_chain(&self, thread: &Thread) -> Option<Vec<Value>> {
        let verdict = self.0.get(thread).verdict.as_ref()?;
        verdict.as_deref().ok().map(chain_value)
    }

    /// What another client needs to resume this one's session.
    #[getter]
    fn session(&self, thread: &Thread) -> Option<Ref<Session>> {
        let config = self.0.get(thread).session.clone()?;
        Some(Ref::new(Session(config)))
    }
}
