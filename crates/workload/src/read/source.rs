//! A file as a stream of text: unpacked, with one kind of line end, and held to the limits.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use serde_json::de::{Deserializer, IoRead};
use tidescale_files::InputError;

use super::notes::quoted;
use crate::limits::{MOST_FILE_BYTES, MOST_JSON_BYTES, MOST_LINE_BYTES, MOST_PIPE_BYTES, most_unpacked_bytes};

pub(super) const BUFFER_BYTES: usize = 1 << 16;
/// Room for a container's start-up lines before its first request.
const HEAD_BYTES: u64 = 1 << 18;

/// What a visitor of lines or rows answers: whether to read on.
pub(super) type Visited = Result<ControlFlow<()>, InputError>;
pub(super) const READ_ON: Visited = Ok(ControlFlow::Continue(()));
pub(super) const ENOUGH: Visited = Ok(ControlFlow::Break(()));

/// A file that can be read more than once.
pub(super) struct Source {
    pub(super) path: PathBuf,
    /// A pipe's contents, since it cannot be opened again.
    piped: Option<Arc<[u8]>>,
    /// A hash of the first lines.
    pub(super) fingerprint: u64,
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self, InputError> {
        let mut source = Self { path: path.to_owned(), piped: None, fingerprint: 0 };
        let metadata = path.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return Err(InputError::new("this is a folder", "name the files in it, as in folder/*.csv"));
        }
        if !metadata.is_file() {
            let mut bytes = Vec::new();
            let pipe = File::open(path).map_err(unreadable)?;
            pipe.take(MOST_PIPE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
            if bytes.len() as u64 > MOST_PIPE_BYTES {
                return Err(too_large(MOST_PIPE_BYTES, "save it as a file"));
            }
            source.piped = Some(bytes.into());
        } else if metadata.len() > MOST_FILE_BYTES {
            return Err(too_large(MOST_FILE_BYTES, "count the requests by the minute first"));
        }
        let head = source.head()?;
        if head.starts_with("PK\x03\x04") || head.bytes().take(512).filter(|&byte| byte == 0).count() > 8 {
            return Err(InputError::new("this is not a text file", "export it as CSV or JSON, plain or gzipped"));
        }
        if head.trim().is_empty() {
            return Err(InputError::new("the file is empty", "export it again"));
        }
        let mut hasher = DefaultHasher::new();
        hasher.write(head.as_bytes());
        source.fingerprint = hasher.finish();
        Ok(source)
    }

    /// The first lines, by which the format is recognised. They are not kept, as files may be many.
    pub(super) fn head(&self) -> Result<String, InputError> {
        let mut head = Vec::new();
        self.text()?.take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
        Ok(String::from_utf8_lossy(&head).into_owned())
    }

    /// A reader of the JSON in the file, which fails past the limit.
    pub(super) fn json(&self) -> Result<Deserializer<IoRead<BufReader<Text>>>, InputError> {
        let mut text = self.text_within(MOST_JSON_BYTES)?;
        text.past_allowance = too_large(MOST_JSON_BYTES, "export it as several files, or as JSON lines");
        Ok(Deserializer::from_reader(BufReader::with_capacity(BUFFER_BYTES, text)))
    }

    /// The text, which fails past `most_bytes`.
    pub(super) fn text_within(&self, most_bytes: u64) -> Result<Text, InputError> {
        Ok(Text { allowance: most_bytes, past_allowance: too_large(most_bytes, "export less of it"), ..self.text()? })
    }

    /// The text from its start. It always ends with a line end.
    pub(super) fn text(&self) -> Result<Text, InputError> {
        let bytes: Box<dyn Read> = match &self.piped {
            Some(bytes) => Box::new(Cursor::new(Arc::clone(bytes))),
            None => Box::new(File::open(&self.path).map_err(unreadable)?),
        };
        let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes.take(u64::MAX));
        let unpacked: Box<dyn Read> = if bytes.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]) {
            Box::new(Unpacked { decoder: MultiGzDecoder::new(bytes), bytes: 0 })
        } else {
            Box::new(bytes)
        };
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(unpacked);
        Ok(Text {
            inner: Box::new(decoded.chain(&b"\n"[..])),
            after_return: false,
            allowance: u64::MAX,
            past_allowance: endless_row(),
        })
    }

    /// Calls `visit` with the number and the text of each line that is not blank.
    pub(super) fn for_each_line(&self, mut visit: impl FnMut(u64, &str) -> Visited) -> Result<(), InputError> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, self.text()?);
        let mut line = Vec::new();
        reader.get_mut().begin_row();
        for number in 1.. {
            line.clear();
            if reader.read_until(b'\n', &mut line).map_err(|error| unreadable(error).at_line(number))? == 0 {
                break;
            }
            if !line.trim_ascii().is_empty() {
                reader.get_mut().begin_row();
                // The first is several times as fast.
                let text = str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into);
                if visit(number, text.trim_ascii()).map_err(|error| error.at_line(number))?.is_break() {
                    break;
                }
            }
        }
        Ok(())
    }
}

pub(super) struct Text {
    inner: Box<dyn Read>,
    after_return: bool,
    allowance: u64,
    past_allowance: InputError,
}

impl Text {
    /// From here, reading fails unless this is called again within the limit of a line.
    pub(super) fn begin_row(&mut self) {
        self.allowance = MOST_LINE_BYTES;
    }

    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        if !self.after_return && !bytes.contains(&b'\r') {
            return bytes.len();
        }
        let mut kept = 0;
        for index in 0..bytes.len() {
            let byte = bytes[index];
            if !(self.after_return && byte == b'\n') {
                bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += 1;
            }
            self.after_return = byte == b'\r';
        }
        kept
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            let left = self.allowance.checked_sub(read as u64);
            self.allowance = left.ok_or_else(|| io::Error::other(self.past_allowance.clone()))?;
            let kept = self.unify_line_ends(&mut buffer[..read]);
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

struct Unpacked {
    /// The `Take` counts the packed bytes, down from its limit.
    decoder: MultiGzDecoder<BufReader<io::Take<Box<dyn Read>>>>,
    bytes: u64,
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let refuse = |cause: String, mend| io::Error::other(InputError::new(cause, mend));
        let read = self.decoder.read(buffer);
        let read = read.map_err(|error| refuse(format!("this gzip file is damaged: {error}"), "fetch it again"))?;
        self.bytes += read as u64;
        if self.bytes > most_unpacked_bytes(u64::MAX - self.decoder.get_ref().get_ref().limit()) {
            let cause = "it unpacks to more than the limit of 200 MiB plus 100 times its size".to_owned();
            return Err(refuse(cause, "if it is what you meant, unpack it first"));
        }
        Ok(read)
    }
}

pub(super) fn bad_json(error: serde_json::Error) -> InputError {
    if error.is_io() {
        return unreadable(error.into());
    }
    let what = if error.is_data() { "this JSON is not as its source writes it" } else { "this is not JSON" };
    let mend = "save the answer as it came, without comments, code fences or edits";
    InputError::new(format!("{what}: {}", quoted(&error.to_string())), mend).at_line(error.line() as u64)
}

fn endless_row() -> InputError {
    let cause = format!("no row ends within the limit of {} MiB", MOST_LINE_BYTES >> 20);
    InputError::new(cause, "check that this is a trace, and that its quotes close")
}

pub(super) fn unreadable(error: io::Error) -> InputError {
    error.downcast().unwrap_or_else(|error| InputError::new(format!("cannot read it: {error}"), "check the path"))
}

fn too_large(limit: u64, mend: &str) -> InputError {
    InputError::new(format!("it is larger than the limit of {} MiB", limit >> 20), mend)
}
