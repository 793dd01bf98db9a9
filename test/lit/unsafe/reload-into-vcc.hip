// A generated kernel whose SGPRs spill. One comes back as "$vcc_lo = V_READLANE_B32 ..., implicit-def $vcc", which is one
// write and not a dead one.

// RUN: %hipcc --offload-arch=gfx1100 -S %s -o %t.s %coexec-in-clang -Werror
// RUN: coexec-analyze --verify %t.s

#define D static __attribute__((device, always_inline))
#define BC __builtin_bit_cast
#define SH __attribute__((shared))
template<class T,int N> using Vec=T __attribute__((ext_vector_type(N)));
using H8=Vec<unsigned short,8>; using U4=Vec<unsigned,4>; using U2=Vec<unsigned,2>; using I4=Vec<int,4>; using I2=Vec<int,2>; using F2=Vec<float,2>; using F4=Vec<float,4>; using F8=Vec<float,8>; using Acc=Vec<int,8>; using FA=Vec<float,8>; using D4=Vec<double,4>;
D Acc mm(U4 a,U4 b,Acc c){return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true,BC(I4,a),true,BC(I4,b),c,false);}
D void sync(){__builtin_amdgcn_fence(__ATOMIC_RELEASE,"workgroup");__builtin_amdgcn_s_barrier();__builtin_amdgcn_fence(__ATOMIC_ACQUIRE,"workgroup");}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(64,256), amdgpu_num_vgpr(80), amdgpu_num_sgpr(40))) void k(const U4*__restrict A,const U4*__restrict B,unsigned* G,unsigned*__restrict H,unsigned* O,unsigned n,unsigned m){
  SH U4 Own[4][64], X[3][64]; SH unsigned La[64], Lb[64], Dm[64];
  unsigned t=__builtin_amdgcn_workitem_id_x(), ph=0; unsigned long w=t; bool b=t&1;
  auto R=__builtin_amdgcn_make_buffer_rsrc((void*)A,0,1<<16,0x27000);
  for(int s=0;s<4;++s)Own[s][t]=t*7+s;
   unsigned*gp=G+512,*gq=H;
  unsigned x0=t*3+m; unsigned x1=t*5+m; unsigned x2=t*7+m; unsigned x3=t*9+m; unsigned x4=t*11+m; unsigned x5=t*13+m; unsigned x6=t*15+m; unsigned x7=t*17+m; unsigned x8=t*19+m; unsigned x9=t*21+m; unsigned x10=t*23+m; unsigned x11=t*25+m;
  unsigned u0=m*3+n; unsigned u1=m*5+n; unsigned u2=m*7+n; unsigned u3=m*9+n; unsigned u4=m*11+n; unsigned u5=m*13+n; unsigned u6=m*15+n; unsigned u7=m*17+n; unsigned u8=m*19+n; unsigned u9=m*21+n; unsigned u10=m*23+n; unsigned u11=m*25+n; unsigned u12=m*27+n; unsigned u13=m*29+n; unsigned u14=m*31+n; unsigned u15=m*33+n; unsigned u16=m*35+n; unsigned u17=m*37+n; unsigned u18=m*39+n; unsigned u19=m*41+n; unsigned u20=m*43+n; unsigned u21=m*45+n; unsigned u22=m*47+n; unsigned u23=m*49+n; unsigned u24=m*51+n; unsigned u25=m*53+n; unsigned u26=m*55+n; unsigned u27=m*57+n; unsigned u28=m*59+n; unsigned u29=m*61+n;
  U4 v0=B[t+0]; U4 v1=t+1; U4 v2=0; U4 v3=0; U4 v4=B[t+256]; U4 v5=B[t+320]; U4 v6=t+6; U4 v7=t+7; U4 v8=0; U4 v9=B[t+576]; U4 v10=B[t+640];
  F4 f0=BC(F4,B[t+5]); F4 f1=BC(F4,B[t+6]);
  Acc c0=0;
  unsigned o1=t*16+m*64; const U4*p2=A+t; const U4*p3=A+t; const U4*p4=A+t; const U4*p5=A+t; const U4*p6=A+t; const U4*p7=A+t; unsigned o8=t*16+m*4096;
  _Pragma("unroll 1") for(unsigned i=0;i<n;++i){
    c0=mm(v0,v5,c0);
    v0=A[(t^i)+192];
    v0=A[x4&255];
    if(((u19&4))&&((v5.z&3)==0)){v2.zw=((const U2*)B)[t*m+i]; x7=((const unsigned*)A)[(t^i)+192]; v3=Own[((i+1)&3)][t];}
    if((u20&4)){x4+=G[1*64+t]; u0=(u0>>1)^u20;u1=(u1>>1)^u15;u2=(u2>>1)^u5;u3=(u3>>1)^u8;u4=(u4>>1)^u5;u5=(u5>>1)^u15;u6=(u6>>1)^u18;u9=(u9>>1)^u15;u10=(u10>>1)^u19;u17=(u17>>1)^u27;u18=(u18>>1)^u28;u19=(u19>>1)^u6;u20=(u20>>1)^u19;u21=(u21>>1)^u15;u23=(u23>>1)^u13;u25=(u25>>1)^u14;u27=(u27>>1)^u19;u28=(u28>>1)^u21;u29=(u29>>1)^u27;}
    v5.zw=((const U2*)A)[i*64+t];
    u11+=((const unsigned*)A)[i*3+m];
    x4=((const unsigned short*)B)[i*128+t+448]|((const unsigned short*)B)[(i*m+t)&1023+777]<<16;
    c0=mm(v5,v2,c0);
    if((i+1<n)||(t>=m*16+i*8)){if((x3&4)){x3+=G[1*64+t]; G[(i&3)*64+t]=v1.y; v0=*p2; p2+=64;} v4=B[i*64+t];}
    if(t>=m*16+i*8){{unsigned s=x6;x6=x6;x6=s;} x10=x11; if(t<m*8){Own[(i&3)][t]=v4; x5+=((const unsigned*)A)[i+m];} v8=A[(t^i)+192]; x4+=gq[t];}
    if((v7.x&3)==0){v9=*p3; p3+=m; if(((i&1))||(t+i*16<m*9)){c0+=(int)x8; x3+=gq[t]; v0.w=((const unsigned*)A)[i*64+t]; x2=((const unsigned short*)A)[(i+1)*m*4+t]|((const unsigned short*)A)[(t^i)+0+777]<<16;}}
    c0=mm(v8,v6,c0);
    v7=BC(U4,__builtin_amdgcn_raw_buffer_load_b128(R,o1+4096*m,0,0));v0=BC(U4,__builtin_amdgcn_raw_buffer_load_b128(R,o1+m*32,0,0));o1+=m*16;
    {auto*s=gp;gp=gq;gq=s;}
  }
  _Pragma("unroll 1") for(unsigned i=0;i<n;++i){
    v8=A[x5&255];
    v3=0;if(t>=m*16+i*8){v6=Own[(x8&3)][t]; x1=(v2.y>>3)+i; if(m&2){if(t/32==(i&1)){v4.zw=((const U2*)A)[(i*m+t)&1023]; v9.w=(x10&74565u)|v7.w; v2=Own[(x11&3)][t];} c0+=(int)x5; v2=*p7; p7+=m; v4.w=((const unsigned*)B)[(i+1)*m*4+t];} v4=A[x7&255]; v8=B[i*128+t+192];}
    v7=A[t*m+i];
    v10=*p5; p5+=m;
    c0=mm(v5,v6,c0);
    v4=BC(U4,__builtin_amdgcn_raw_buffer_load_b128(R,o8+(t&8)*m*16,0,0));v3=BC(U4,__builtin_amdgcn_raw_buffer_load_b128(R,o8+0,0,0));o8+=2048;
    x8=x10-x2;
    v5=0;if((v2.x&3)==0){{unsigned s=x7;x7=x4;x4=s;} v2=Own[(i&3)][t];}
    if(t<m*8){v5=*p6; p6+=64; if(t+i*16<m*9){v0=B[i*128+t+320]; x5=(x0<u0?v1.w:x10); G[0*64+t]=v4.x;}}
    v1=Own[1][t];
    c0=mm(v1,v7,c0);
    b=b!=(x10<x0);x11+=b;
    X[1+ph][t]=v2; sync(); v0=X[1+ph][t^32]; ph^=1;
    v10.z=v9.y-x2;
    if(x0<x2){v8=A[(t^i)+0]; x8=((const unsigned short*)A)[(i+1)*m*4+t]|((const unsigned short*)A)[(i+1)*m*4+t+777]<<16; v1=A[i*128+t+256];}
    v2=*p4; p4+=64;
    u0=(u0>>1)^u0;u1=(u1>>1)^u21;u2=(u2>>1)^u0;u4=(u4>>1)^u20;u6=(u6>>1)^u12;u7=(u7>>1)^u18;u8=(u8>>1)^u26;u10=(u10>>1)^u6;u12=(u12>>1)^u4;u14=(u14>>1)^u11;u16=(u16>>1)^u4;u19=(u19>>1)^u6;u21=(u21>>1)^u28;u22=(u22>>1)^u12;u24=(u24>>1)^u4;u25=(u25>>1)^u3;u27=(u27>>1)^u7;
    c0=mm(v1,v3,c0);
    {auto*s=gp;gp=gq;gq=s;}
  }
    x1+=(p2-A);     x1+=(p7-A); 
  unsigned h=w^w>>32^b; h=h*33+x0; h=h*33+x1; h=h*33+x2; h=h*33+x4; h=h*33+x5; h=h*33+x7; h=h*33+x9; h=h*33+x10; h=h*33+u0; h=h*33+u2; h=h*33+u3; h=h*33+u4; h=h*33+u7; h=h*33+u8; h=h*33+u10; h=h*33+u12; h=h*33+u13; h=h*33+u14; h=h*33+u15; h=h*33+u18; h=h*33+u19; h=h*33+u22; h=h*33+u23; h=h*33+u24; h=h*33+u25; h=h*33+u26; h=h*33+u27; h=h*33+u28; h=h*33+u29; h=h*33+v0.x+(v0.y^v0.z*3)+v0.w*5; h=h*33+v1.x+(v1.y^v1.z*3)+v1.w*5; h=h*33+v2.x+(v2.y^v2.z*3)+v2.w*5; h=h*33+v3.x+(v3.y^v3.z*3)+v3.w*5; h=h*33+v4.x+(v4.y^v4.z*3)+v4.w*5; h=h*33+v6.x+(v6.y^v6.z*3)+v6.w*5; h=h*33+v8.x+(v8.y^v8.z*3)+v8.w*5; h=h*33+v9.x+(v9.y^v9.z*3)+v9.w*5; h=h*33+v10.x+(v10.y^v10.z*3)+v10.w*5;
  ((F4*)O)[19200+t]=f0; ((F4*)O)[19264+t]=f1; h+=Own[m&3][t].x+Own[n&3][t].w;  
  O[t]=h; ((Acc*)O)[64+t]=c0^(int)h;
}
