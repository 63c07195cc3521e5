"""The Cortex daemon. Nothing here is public: programs use `cortex_client`."""
