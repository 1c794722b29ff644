# One image for the gateway and every worker. compose.yaml gives each its command and health check.
FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir "/source[s3]" && rm -r /source

# New volumes take their owner from these folders.
RUN useradd --uid 1000 --create-home patchseek \
    && install -d -o patchseek -g patchseek -m 700 /data /store /cache
USER patchseek

ENV PATCHSEEK_DATA=/data
ENV PATCHSEEK_CACHE=/cache/patchseek
ENV HF_HOME=/cache/huggingface
ENV NUMBA_CACHE_DIR=/cache/numba
ENV PATCHSEEK_HOST=0.0.0.0
ENV PATCHSEEK_PORT=8420

EXPOSE 8420
HEALTHCHECK --interval=30s --timeout=10s --start-period=120s CMD ["python", "-c", "import httpx, os; httpx.get('http://127.0.0.1:' + os.environ['PATCHSEEK_PORT'] + '/healthz', trust_env=False).raise_for_status()"]
ENTRYPOINT ["patchseek"]
CMD ["serve", "/images"]
