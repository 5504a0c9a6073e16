//! One store's part of an S3 bucket.

use std::{fs::File, io::Write, os::unix::fs::FileExt, path::Path, time::Duration};

use futures::{StreamExt, TryStreamExt, stream, stream::BoxStream};
use object_store::{
    ClientConfigKey, MultipartUpload, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey},
    path::Path as Key,
    prefix::PrefixStore,
};
use takeback_error::{Error, Result};
use takeback_record::block_on;
use url::Url;

use crate::error::StoreError;

/// A larger file goes up in parts of this size. S3 takes 10,000 parts, of at least 5 MiB.
const PART_BYTES: u64 = 8 << 20;
pub(crate) const TRANSFERS_AT_ONCE: usize = 8;

pub(crate) struct Bucket {
    objects: PrefixStore<AmazonS3>,
    /// For messages: `s3://BUCKET/PREFIX/STORE`.
    pub address: String,
}

impl Bucket {
    /// The endpoint and the keys come from the `AWS_*` variables.
    pub fn new(address: &str, store_id: &str) -> Result<Self, StoreError> {
        let url = Url::parse(address).ok().filter(|url| url.scheme() == "s3");
        let name = url.as_ref().and_then(Url::host_str).ok_or(StoreError::BadBucketAddress)?;
        let prefix = Key::from_url_path(url.as_ref().map_or("", Url::path));
        let prefix = prefix.map_err(|_| StoreError::BadBucketAddress)?.join(store_id);
        // Somebody is waiting for nearly every request, so a bucket that hangs fails it within seconds.
        let retry =
            RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(5), ..Default::default() };
        let s3 = AmazonS3Builder::from_env()
            .with_bucket_name(name)
            .with_allow_http(true)
            .with_retry(retry)
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::ReadTimeout), "10s")
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "1h");
        Ok(Self { address: format!("s3://{name}/{prefix}"), objects: PrefixStore::new(s3.build()?, prefix) })
    }

    /// Gives the file's size.
    pub async fn upload(&self, key: &str, file: &File) -> Result<u64> {
        let (key, bytes) = (Key::from(key), file.metadata().map_err(Error::io(key))?.len());
        if bytes <= PART_BYTES {
            self.objects.put(&key, read_part(file, 0, bytes)?.into()).await.map_err(StoreError::from)?;
            return Ok(bytes);
        }
        let mut upload = self.objects.put_multipart(&key).await.map_err(StoreError::from)?;
        let sent = upload_parts(&mut *upload, file, bytes).await;
        if sent.is_err() {
            upload.abort().await.ok();
        }
        sent.map(|()| bytes)
    }

    /// The file appears whole or not at all, even after a power cut.
    pub async fn download(&self, key: &str, to: &Path) -> Result<()> {
        let mut chunks = self.objects.get(&key.into()).await.map_err(StoreError::from)?.into_stream();
        let folder = to.parent().expect("it is in an app's folder");
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let mut file =
            tempfile::Builder::new().prefix("tmp_").tempfile_in(folder).map_err(Error::io(folder))?;
        while let Some(chunk) = chunks.try_next().await.map_err(StoreError::from)? {
            file.write_all(&chunk).map_err(Error::io(to))?;
        }
        file.as_file().sync_data().and_then(|()| Ok(file.persist(to).map(drop)?)).map_err(Error::io(to))
    }

    pub fn read_text(&self, key: &str) -> Result<Option<String>, StoreError> {
        match block_on(async { self.objects.get(&key.into()).await?.bytes().await }) {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            read => Ok(Some(String::from_utf8_lossy(&read?).into())),
        }
    }

    pub fn write_text(&self, key: &str, text: &str) -> Result<(), StoreError> {
        Ok(block_on(self.objects.put(&key.into(), text.to_owned().into())).map(drop)?)
    }

    /// A key that is not there is no error.
    pub fn delete(&self, keys: Vec<String>) -> Result<(), StoreError> {
        let keys = stream::iter(keys).map(|key| Ok(key.into())).boxed();
        Ok(block_on(self.objects.delete_stream(keys).try_for_each(async |_| Ok(())))?)
    }

    pub fn keys(&self) -> BoxStream<'static, Result<String, StoreError>> {
        self.objects.list(None).map(|object| Ok(object?.location.into())).boxed()
    }
}

async fn upload_parts(upload: &mut dyn MultipartUpload, file: &File, bytes: u64) -> Result<()> {
    for start in (0..bytes).step_by(PART_BYTES as usize) {
        upload.put_part(read_part(file, start, bytes)?.into()).await.map_err(StoreError::from)?;
    }
    Ok(upload.complete().await.map(drop).map_err(StoreError::from)?)
}

fn read_part(file: &File, start: u64, bytes: u64) -> Result<Vec<u8>> {
    let mut part = vec![0; (bytes - start).min(PART_BYTES) as usize];
    file.read_exact_at(&mut part, start).map(|()| part).map_err(Error::io("a file to upload"))
}
