import type { ServerResponse } from 'node:http';
import { type Listener, listen, respond } from './http.js';
import { answerText, newestQuestion } from './script.js';
import { embeddingsBody } from './vectors.js';

const CHARACTERS_PER_TOKEN = 4;

type Content = string | { text?: string }[] | null;

interface TextRequest {
  model: string;
  stream?: boolean;
  tools?: unknown[];
  instructions?: string;
  messages?: { content: Content }[];
  input?: { content: Content }[];
}

const textOf = (content: Content): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');

/** In the order in which a provider's cache reads it. */
function promptOf({ tools, instructions = '', messages, input }: TextRequest): string {
  const texts = (messages ?? input ?? []).map(({ content }) => textOf(content));
  return (tools?.length ? JSON.stringify(tools) : '') + instructions + texts.join('\n');
}

/** OpenAI's Chat Completions, Responses and embeddings, with no thought at all. */
export class Model {
  /** Set it to a list to collect the prompt of each call for text. */
  prompts: string[] | undefined;
  /** How long an answer takes, from the next call on. */
  delayMs = 0;
  embeddingCalls = 0;
  #listener!: Listener;

  static async start(): Promise<Model> {
    const model = new Model();
    model.#listener = await listen((url, body, response) => model.#handle(url, body, response));
    return model;
  }

  get baseUrl(): string {
    return `${this.#listener.origin}/v1`;
  }

  close(): void {
    this.#listener.close();
  }

  #handle(url: string, body: string, response: ServerResponse): void {
    if (url.endsWith('/models')) respond(response, '{"object":"list","data":[]}');
    else if (url.endsWith('/embeddings')) {
      this.embeddingCalls++;
      respond(response, embeddingsBody(JSON.parse(body)));
    } else
      this.#write(url.endsWith('/responses') ? writeResponse : writeCompletion, JSON.parse(body), response);
  }

  #write(write: typeof writeCompletion, request: TextRequest, response: ServerResponse): void {
    const prompt = promptOf(request);
    this.prompts?.push(prompt);
    const text = replyTo(prompt, newestQuestion(prompt));
    const [input, output] = [prompt, text].map(({ length }) => Math.ceil(length / CHARACTERS_PER_TOKEN));
    const send = (): void => write(request, { text, input, output }, response);
    if (this.delayMs > 0) setTimeout(send, this.delayMs);
    else send();
  }
}

/** ElizaOS asks for XML, both for a reply and for what it reflects on afterwards. */
function replyTo(prompt: string, question: number): string {
  if (!prompt.includes('<response>')) return answerText(question);
  if (prompt.includes('<facts>'))
    return '<response><thought>t</thought><facts></facts><relationships></relationships></response>';
  return `<response><thought>t</thought><actions>REPLY</actions><providers></providers><text>${answerText(question)}</text></response>`;
}

interface Reply {
  text: string;
  input: number;
  output: number;
}

function writeCompletion(
  { model, stream }: TextRequest,
  { text, input, output }: Reply,
  response: ServerResponse,
): void {
  const choice = {
    index: 0,
    [stream ? 'delta' : 'message']: { role: 'assistant', content: text },
    finish_reason: 'stop',
  };
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  const body = JSON.stringify({ id: 'chatcmpl-1', created: 0, model, choices: [choice], usage });
  if (stream) respond(response, `data: ${body}\n\ndata: [DONE]\n\n`, 'text/event-stream');
  else respond(response, body);
}

function writeResponse(
  { model }: TextRequest,
  { text, input, output }: Reply,
  response: ServerResponse,
): void {
  const content = [{ type: 'output_text', text, annotations: [] }];
  const message = { type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', content };
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  respond(response, JSON.stringify({ id: 'resp_1', created_at: 0, model, output: [message], usage }));
}
