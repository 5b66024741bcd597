"""The names that a runtime gives every module.

One that is missing here can only make a result less certain. It never causes a pass.
"""

import builtins

_LANGUAGE = """
AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt BigInt64Array BigUint64Array
Boolean DataView Date DisposableStack Error EvalError FinalizationRegistry Float16Array Float32Array
Float64Array Function Infinity Int16Array Int32Array Int8Array Intl Iterator JSON Map Math NaN
Number Object Promise Proxy RangeError ReferenceError Reflect RegExp Set SharedArrayBuffer String
Symbol SyntaxError Temporal TypeError URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray
WeakMap WeakRef WeakSet WebAssembly arguments decodeURI decodeURIComponent encodeURI
encodeURIComponent escape eval globalThis import isFinite isNaN parseFloat parseInt undefined
unescape
"""
_SERVERS = """
AbortController AbortSignal Blob BroadcastChannel Buffer Bun CompressionStream CustomEvent
DOMException DecompressionStream Deno Event EventSource EventTarget File FormData Headers
MessageChannel MessageEvent MessagePort PerformanceObserver ReadableStream Request Response
TextDecoder TextDecoderStream TextEncoder TextEncoderStream TransformStream URL URLPattern
URLSearchParams WebSocket WritableStream __dirname __filename atob btoa clearImmediate clearInterval
clearTimeout console crypto exports fetch global module navigator performance process queueMicrotask
require setImmediate setInterval setTimeout structuredClone
"""
# Without the window's properties such as `name` and `status`, which are far more often a mistake.
_BROWSERS = """
Audio AudioContext CSS DOMParser Document Element FileReader HTMLElement Image IntersectionObserver
KeyboardEvent MouseEvent MutationObserver Node Notification OffscreenCanvas RTCPeerConnection
ResizeObserver SharedWorker Worker XMLHttpRequest XMLSerializer addEventListener alert browser
caches cancelAnimationFrame cancelIdleCallback chrome confirm cookieStore customElements
dispatchEvent document getComputedStyle history importScripts indexedDB localStorage location
matchMedia postMessage prompt removeEventListener reportError requestAnimationFrame
requestIdleCallback screen scrollTo self sessionStorage unsafeWindow window
"""
_TEST_RUNNERS = """
after afterAll afterEach before beforeAll beforeEach cy describe expect fdescribe fit it jest suite
test vi xdescribe xit xtest
"""
JAVASCRIPT_GLOBALS = frozenset((_LANGUAGE + _SERVERS + _BROWSERS + _TEST_RUNNERS).split())
PYTHON_GLOBALS = frozenset(
    (*dir(builtins), "__builtins__", "__class__", "__file__", "__path__", "exit", "quit")
)
